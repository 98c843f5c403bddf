/** Withholds the Enter that would run a line of which a part was lost. Pure. */

// Enter, also as the kitty protocol spells it.
const ENTER = /^(\r|\x1b\[(13|57414)(;1(:[12])?)?u)$/;
// Ctrl+C and Ctrl+U, which throw the line away.
const DISCARD = /^(\x03|\x15|\x1b\[(99|117);5u)$/;
// Input that is no part of a line: a mouse report, or a key's release.
const REPORT = /^\x1b\[(<|M|[\d:]*;\d*:3)/;

export class LineGuard {
  private midLine = false;
  private broken = false;
  /** True from a loss until the next key. The start of the lost line may have arrived. */
  private justLost = false;

  /** Notes that the latest input did not arrive. */
  lost(): void {
    this.broken ||= this.midLine;
    this.justLost = true;
  }

  /** Notes one key or paste that the user gave. False if it must be withheld. */
  allows(input: string): boolean {
    if (REPORT.test(input)) return true;
    const broken = this.broken || this.justLost;
    this.justLost = false;
    const ends = ENTER.test(input) || DISCARD.test(input);
    this.midLine = !ends && !input.endsWith("\r");
    if (ends) this.broken = false;
    return !(broken && ENTER.test(input));
  }
}
