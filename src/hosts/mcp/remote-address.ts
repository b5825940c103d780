import { validateHeaderName, validateHeaderValue } from "node:http";
import { SetupError } from "../../errors.ts";

export interface RemoteAddress {
  /** A Streamable HTTP server's endpoint. */
  readonly url: string | URL;
  /** Sent with every request. Their values are never logged or shown. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** Shorter text is no secret, and hiding it would garble a message. */
const SHORTEST_SECRET = 6;

/** Its errors quote neither the URL nor a header, as those of `fetch` would. */
export function checkAddress({ url, headers = {} }: RemoteAddress): URL {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol))
    throw new SetupError("The server's URL must start with https:// or http://.");
  if (parsed.username || parsed.password)
    throw new SetupError(
      "Leave the user and the password out of the server's URL. Send a header from the environment.",
    );
  for (const [name, value] of Object.entries(headers)) {
    if (!passes(() => validateHeaderName(name)))
      throw new SetupError("A header's name holds a space, a colon or another sign that it can't have.");
    if (!passes(() => validateHeaderValue(name, value)))
      throw new SetupError(`The header ${name} has no value, or a line break or a character that can't be sent.`);
  }
  return parsed;
}

/** For what a server or a gateway says of a request that it turned down, which may repeat the request. */
export function hideSecrets(text: string, { url, headers = {} }: RemoteAddress): string {
  const { pathname, search, searchParams } = new URL(url);
  const values = Object.values(headers).flatMap((value) => [value, ...value.split(/[\s;]+/).slice(1)]);
  return [pathname + search, ...searchParams.values(), ...values]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, secret.replaceAll("/", "\\/"), encodeURIComponent(secret)])
    .reduce((hidden, secret) => hidden.replaceAll(secret, "[hidden]"), text);
}

function passes(check: () => void): boolean {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}
