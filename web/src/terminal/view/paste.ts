/** Encodes pasted text for a program. The host does the same for `moorage send --paste`. */

const END_INTRODUCER = /(?:\x1b\[|\x9b)(?=0*201~)/g;

export function encodePaste(text: string, bracketed: boolean): string {
  const lines = text.replace(/\r?\n/g, "\r");
  // An end marker inside the text would end the paste early. It is replaced rather than removed,
  // because removing one could join its neighbours into another.
  return bracketed ? `\x1b[200~${lines.replace(END_INTRODUCER, "␛[")}\x1b[201~` : lines;
}
