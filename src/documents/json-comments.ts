const STRING_OR_COMMENT = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const TRAILING_COMMA = /,(?=\s*[}\]])/g;

/** JSON with its comments blanked out, so that every value keeps its place. Any other text comes back as it is. */
export function withoutJsonComments(text: string): string {
  if (!/^\s*[{[/]/.test(text)) return text;
  const blanked = text.replace(STRING_OR_COMMENT, (found) =>
    found.startsWith('"') ? found : found.replace(/./g, " "),
  );
  if (blanked === text) return text;
  try {
    JSON.parse(blanked.trimStart().replace(TRAILING_COMMA, ""));
    return blanked;
  } catch {
    // In YAML, `//` may be part of a URL and `/*` of a glob.
    return text;
  }
}
