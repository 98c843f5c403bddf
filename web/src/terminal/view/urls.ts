/**
 * Finds the URLs in lines of output. Full-screen programs break a long URL themselves, and indent
 * or frame its rows, so those rows are joined again. Pure.
 */

export interface TextLine {
  text: string;
  /** The column just past the line's last character. */
  endColumn: number;
}

/** The part of a URL that is in one line. */
export interface UrlPiece {
  line: number;
  from: number;
  to: number;
}

const URL_CHARACTER = String.raw`[^\s"'\x60<>|\\^{}─-▟，。、）]`;
const URL_START = new RegExp(`https?://${URL_CHARACTER}+`, "gi");
/** A row's indent or left border, and then its first word. */
const FIRST_WORD = new RegExp(String.raw`^[\s|│┃║▌⎿]*(${URL_CHARACTER}+)`);
/** What may follow the last word of a row: padding, and a right border. */
const ROW_END = /^(\s*)([|│┃║▐█]?)$/;
/** A program that breaks lines itself leaves up to this many columns free at the right. */
const MAX_MARGIN = 6;
/** A shorter row was not broken for lack of room. */
const MIN_BROKEN_CHARS = 30;

export function findUrls(lines: TextLine[], cols: number): { url: string; pieces: UrlPiece[] }[] {
  return lines.flatMap(({ text }, line) =>
    [...text.matchAll(URL_START)].map(({ 0: start, index }) => {
      const pieces = [{ line, from: index, to: index + start.length }];
      for (let next; (next = continuation(lines, pieces.at(-1)!, cols));) pieces.push(next);
      const whole = pieces.map(({ line, from, to }) => lines[line]!.text.slice(from, to)).join("");
      const url = withoutClosingPunctuation(whole);
      pieces.at(-1)!.to -= whole.length - url.length;
      return { url, pieces: pieces.filter(({ from, to }) => from < to) };
    }),
  );
}

/** The piece in the next line that goes on with this one, if any. */
function continuation(lines: TextLine[], last: UrlPiece, cols: number): UrlPiece | null {
  const [current, next] = [lines[last.line]!, lines[last.line + 1]];
  const ending = ROW_END.exec(current.text.slice(last.to));
  const start = next && FIRST_WORD.exec(next.text);
  if (!ending || !start || /^https?:\/\//i.test(start[1]!)) return null;
  const [word, to] = [start[1]!, start[0].length];
  const alone = ROW_END.test(next.text.slice(to));
  if (!alone && /^\p{L}+[.,:;!]?$/u.test(word)) return null;
  const full = ending[2] ? ending[1]!.length <= 2 : cols - current.endColumn <= MAX_MARGIN;
  // A program may wrap at a width of its own. Then only the word's shape shows that it belongs.
  const wrappedEarly =
    alone &&
    last.to >= MIN_BROKEN_CHARS &&
    (to === last.to || (to < last.to && /[&=%?#]/.test(word)));
  return full || wrappedEarly ? { line: last.line + 1, from: to - word.length, to } : null;
}

/** A closing bracket belongs to the URL only if the URL opened it. */
function withoutClosingPunctuation(url: string): string {
  const count = (character: string) => url.split(character).length;
  const last = url.at(-1)!;
  const unopened =
    (last === ")" && count(")") > count("(")) || (last === "]" && count("]") > count("["));
  return unopened || ".,:;!?*".includes(last) ? withoutClosingPunctuation(url.slice(0, -1)) : url;
}
