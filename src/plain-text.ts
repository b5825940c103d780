/**
 * Text as a reader sees it: full-width forms become plain, invisible characters go, and each run of white space is
 * one space or, if it breaks the line, one newline.
 */
export function plainText(text: string): string {
  return (
    text
      .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
      // Normalising sorts a run of combining marks in quadratic time, and no language needs a long one.
      .replace(/[\p{M}\p{Grapheme_Extend}]{32}/gu, "")
      .normalize("NFKC")
      .replace(/\s{2,}|[^\S \n]/g, (space) => (/[\n\r\u2028\u2029]/.test(space) ? "\n" : " "))
  );
}
