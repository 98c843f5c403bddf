/**
 * Keeps the addresses of OSC 8 links. xterm.js's own table slows every scroll for each link in
 * history, and grows without bound on a row that is printed over and over.
 */

import { BG } from "./cells";
import type { Grid } from "./grid";
import { MAX_LINK_BYTES } from "./model.json";

/** The table's size limit, in characters. Once it is full, new links are plain text. */
const MAX_CHARACTERS = 16 * 1024 * 1024;
/** Links that no cell uses are removed each time this many more characters have been added. */
const SWEEP_EVERY = 1024 * 1024;
const ENTRY_OVERHEAD = 64;

const utf8 = new TextEncoder();

export class LinkTable {
  private readonly ids = new Map<string, number>();
  private readonly keys = new Map<number, string>();
  private lastId = 0;
  private size = 0;
  private addedSinceSweep = 0;

  constructor(private readonly grid: Grid) {}

  /** A link's name and address as `id=NAME;ADDRESS`, or `;ADDRESS`. */
  key(id: number): string | undefined {
    return this.keys.get(id);
  }

  address(id: number): { uri: string } | undefined {
    const key = this.key(id);
    return key === undefined ? undefined : { uri: key.slice(key.indexOf(";") + 1) };
  }

  /**
   * Returns the link id for the body of an OSC 8, or 0 if that ends the link or cannot be stored.
   */
  open(text: string): number {
    const [, options, address] = /^([^;]*);(.+)$/s.exec(text) ?? [];
    if (!address || utf8.encode(text).length > MAX_LINK_BYTES) return 0;
    const name = options!.split(":").find((option) => option.startsWith("id=")) ?? "";
    const key = `${name === "id=" ? "" : name};${address}`;
    return this.ids.get(key) ?? this.add(key);
  }

  private add(key: string): number {
    this.addedSinceSweep += key.length + ENTRY_OVERHEAD;
    if (this.addedSinceSweep > SWEEP_EVERY) this.sweep();
    if (this.size > MAX_CHARACTERS) return 0;
    this.size += key.length + ENTRY_OVERHEAD;
    this.ids.set(key, ++this.lastId);
    this.keys.set(this.lastId, key);
    return this.lastId;
  }

  private sweep(): void {
    const { normal, alt } = this.grid.service.buffers;
    const used = new Set<number>();
    for (const { lines } of [normal, alt]) {
      for (let y = 0; y < lines.length; y++) {
        const line = lines.get(y);
        for (let x = 0; x < line.length; x++) {
          if (line.getBg(x) & BG.extended) used.add(line.getExtended(x).urlId);
        }
      }
    }
    for (const [id, key] of this.keys) {
      if (used.has(id)) continue;
      this.keys.delete(id);
      this.ids.delete(key);
      this.size -= key.length + ENTRY_OVERHEAD;
    }
    this.addedSinceSweep = 0;
  }
}
