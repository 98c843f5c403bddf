/** Finds what looks like a file's path in a line of output. Pure. */

export interface PathMatch {
  /** The part of the text to underline, line and column included. */
  from: number;
  to: number;
  path: string;
  /** A longer path with unquoted spaces that this one may be a part of. Only the disk can tell. */
  whole?: string;
  line: number | null;
  column: number | null;
}

const LETTER = String.raw`[\p{L}\p{N}\p{M}_]`;
// Web frameworks name routes `[id]`, `[[...all]]`, `(group)` and `$id`.
const ROUTE_PART = String.raw`(?<!${LETTER})(?:\[{1,2}[\w.=-]+\]{1,2}|\([\w.-]+\))(?=/|\.[a-z])|(?<=[/.])\$`;
const BARE = String.raw`(?:${ROUTE_PART}|\\ |${LETTER}|[@+~./-])+`;
// Quoted text with spaces is one path if it starts like a path, or ends in a file's extension.
const QUOTED = String.raw`(?<=(?<!${LETTER})(?<quote>["'\x60]))(?:[~.]{0,2}/[^"'\x60:]+|[^"'\x60:\s][^"'\x60:]*\.[a-z]\w{0,7})(?=\k<quote>|(?::\d+)+\k<quote>)`;
const CANDIDATE = new RegExp(`${QUOTED}|${BARE}`, "gu");
const SPACED = /(?<![^\s(])~?\/[^\s:]+(?: [^\s:/~][^\s:]*?){1,5}?\.[a-z]\w{0,7}(?![\w/])/gu;
const URL_PART = /[a-z][a-z0-9+.-]{1,30}:\/\/\S*/gi;
const HAS_EXTENSION = /(?:[\p{L}\p{N}\p{M}_ ]{2}|\]|\/\p{L})\.[a-z][a-z0-9]{0,7}$/u;
// A line and column after a path: `:12:5`, `(12,5)` as in MSVC and tsc, or Python's `", line 12`.
const LINE_AND_COLUMN = /^(?::(\d+)(?::(\d+))?|\((\d+)(?:, ?(\d+))?\)|", line (\d+))/;

export function findPaths(text: string): PathMatch[] {
  const plain = text.replace(URL_PART, (url) => " ".repeat(url.length));
  const spaced = [...plain.matchAll(SPACED)];
  return [...plain.matchAll(CANDIDATE)].flatMap(({ 0: word, index: from }) => {
    const shown = word.slice(0, word.split("").findLastIndex((c) => c !== ".") + 1);
    const path = shown.replaceAll("\\ ", " ");
    if (!looksLikePath(path)) return [];
    const place = LINE_AND_COLUMN.exec(plain.slice(from + shown.length));
    const [line, column] = (place?.slice(1) ?? []).filter(Boolean).map(Number);
    const to = from + shown.length + (place?.[0].length ?? 0);
    const whole = spaced.find(
      (each) => each.index <= from && from < each.index + each[0].length,
    )?.[0];
    return { from, to, path, whole, line: line ?? null, column: column ?? null };
  });
}

function looksLikePath(word: string): boolean {
  if (!/\p{L}/u.test(word) || word.startsWith("-")) return false;
  return /^(~|\.{1,2})?\/[^/]/.test(word) || /\/.*\//.test(word) || HAS_EXTENSION.test(word);
}
