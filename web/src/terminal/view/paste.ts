/** Pasted text as a program expects it. The host does the same for `moorage send --paste`. */

const END_INTRODUCER = /(?:\x1b\[|\x9b)(?=0*201~)/g;

export function encodePaste(text: string, bracketed: boolean): string {
  const lines = text.replace(/\r?\n/g, "\r");
  // Replaced, not removed: removing one marker could join its neighbours into another.
  return bracketed ? `\x1b[200~${lines.replace(END_INTRODUCER, "␛[")}\x1b[201~` : lines;
}
