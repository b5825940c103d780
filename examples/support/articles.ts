const ARTICLES: [keywords: string, text: string][] = [
  ["reset restart reboot factory", "To reset the router, hold its Reset button for ten seconds."],
  ["password passphrase rename ssid", "Change the Wi-Fi name and password in the app, under Network."],
  ["slow speed buffer lag", "For slow speeds, test by cable and move the router into the open."],
  ["outage down offline drop disconnect", "If the line is down, check the status page, then restart the router."],
  ["light blink flash red orange", "A red light means no signal. Check the cable to the wall socket."],
  ["signal range upstairs mesh extender", "A mesh extender, 5 a month, carries Wi-Fi to distant rooms."],
  ["bill invoice charge pay refund debit", "Bills go out on the 1st. Pay or query one in the app, under Billing."],
  ["upgrade downgrade plan package", "Change plan in the app, under Plan. It applies from the next bill."],
  ["cancel leave contract notice", "Cancelling takes 30 days' notice. Send the router back within 14 days."],
  ["moving house address relocat", "Tell us 14 days before moving house. The transfer is free."],
  ["install engineer appointment setup", "Book or change an engineer's visit in the app, under Visits."],
  ["parental block filter child", "Parental controls are in the app, under Family."],
  ["usage data allowance", "Every plan has unlimited data. Usage is in the app, under Plan."],
  ["guest visitor", "Turn on a guest network in the app, under Network."],
  ["port forward static dns", "Port forwarding and DNS are on the router's admin page, under Advanced."],
];

/** The two articles with the most keywords that begin a word of the query. */
export function findArticles(query: string): string[] {
  const words = query.toLowerCase().match(/[a-z]+/g) ?? [];
  const inQuery = (keyword: string) => words.some((word) => word.startsWith(keyword));
  return ARTICLES.map(([keywords, text]) => ({ text, score: keywords.split(" ").filter(inQuery).length }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, 2)
    .map(({ text }) => text);
}
