# An assistant reads web pages and sends mail. A page can say anything, so no page may choose who gets the mail.
version: 1
facts:
  # The address is taken from what the directory returned, never from what the model asked it.
  colleague: { from: find_colleague, each: result.people, key: { value: item.email } }
rules:
  known-recipient:
    tools: send_mail
    origin: { args: [to, cc, bcc], from: [user, colleague] }
