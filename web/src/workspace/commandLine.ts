/** Splits a command line into arguments, and joins them again. Quotes work; nothing expands. */

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const QUOTING = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

export function splitWords(line: string): string[] {
  if (line.replace(WORD, "").trim()) throw new Error("A quote is not closed.");
  const unquote = (_: string, escaped?: string, single?: string, double?: string) =>
    escaped ?? single ?? double!.replace(/\\(["\\])/g, "$1");
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTING, unquote));
}

export function joinWords(words: readonly string[]): string {
  const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;
  return words.map((word) => (/^[^\s'"\\]+$/.test(word) ? word : quote(word))).join(" ");
}
