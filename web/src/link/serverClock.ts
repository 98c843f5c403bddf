/** Estimates the hub's clock, in which deadlines are written. The two clocks need not agree. */
export class ServerClock {
  private offset: number | null = null;

  /** The hub's time at `ours`, or null until the hub has told us its clock. */
  at(ours: number): number | null {
    return this.offset === null ? null : ours + this.offset;
  }

  /**
   * Takes a reading that the hub made between two of our own times. The estimate moves only as far
   * as it must, so a slow answer does not spoil a good one.
   */
  observe(reading: number, askedAt: number, answeredAt: number): void {
    const [least, most] = [reading - answeredAt, reading - askedAt];
    this.offset = Math.min(Math.max(this.offset ?? least, least), most);
  }
}
