/** Holds the style that characters are printed in, and applies the SGR sequences that change it. */

import { BG, COLOR, ERASED, FG, PALETTE, RGB } from "./cells";
import type { Attributes, Extended } from "../internals";
import type { Sequence } from "./parser";

const UNDERLINE_SHIFT = 26;
const [SINGLE, DOUBLE, DASHED] = [1, 2, 5];

/** By SGR code: the bits that it sets (or, in CLEARS, clears) in `fg` and in `bg`. */
const SETS: Record<number, [number, number] | undefined> = {
  1: [FG.bold, 0],
  2: [0, BG.faint],
  3: [0, BG.italic],
  5: [FG.blink, 0],
  6: [FG.blink, 0],
  7: [FG.inverse, 0],
  8: [FG.invisible, 0],
  9: [FG.strikethrough, 0],
  53: [0, BG.overline],
};
const CLEARS: Record<number, [number, number] | undefined> = {
  0: [~0, ~BG.protected],
  22: [FG.bold, BG.faint],
  23: [0, BG.italic],
  25: [FG.blink, 0],
  27: [FG.inverse, 0],
  28: [FG.invisible, 0],
  29: [FG.strikethrough, 0],
  39: [COLOR, 0],
  49: [0, COLOR],
  55: [0, BG.overline],
};

/** The part of the pen that a saved cursor keeps: all but the link. */
export interface Style {
  fg: number;
  bg: number;
  /** The underline's colour in the low bits, and its kind from `UNDERLINE_SHIFT` up. */
  underline: number;
}

export const PLAIN: Style = { fg: 0, bg: 0, underline: 0 };

export class Pen implements Attributes {
  fg = 0;
  bg = 0;
  /** The attributes that erasing leaves in a cell. */
  readonly blank: Attributes;
  private underline = 0;

  constructor(public extended: Extended) {
    this.blank = { fg: 0, bg: 0, extended };
  }

  get style(): Style {
    return { fg: this.fg, bg: this.bg & ~BG.extended, underline: this.underline };
  }

  set style({ fg, bg, underline }: Style) {
    this.fg = fg;
    this.bg = bg;
    this.underline = underline;
    this.updateDerived(this.link);
  }

  /** The id of the open link, or 0 for none. */
  get link(): number {
    return this.extended.urlId;
  }

  set link(id: number) {
    this.updateDerived(id);
  }

  protect(on: boolean): void {
    this.bg = on ? this.bg | BG.protected : this.bg & ~BG.protected;
  }

  /** Applies an SGR sequence (`CSI m`). */
  select({ params, colons }: Sequence): void {
    if (params.length === 0) this.apply(0);
    for (let at = 0; at < params.length; at++) {
      const code = params[at]!;
      let parts = 0;
      while (at + parts + 1 < params.length && (colons >> (at + parts)) & 1) parts++;
      if (code === 38 || code === 48 || code === 58) {
        at += this.selectColor(params, at, parts);
      } else if (!((colons >> at) & 1)) {
        this.apply(code);
      } else {
        const single = parts === 1 && !((colons >> (at + 1)) & 1);
        const kind = params[at + 1]!;
        if (code === 4 && single) this.setUnderline(kind > DASHED ? SINGLE : kind);
        at += parts;
      }
    }
    this.updateDerived(this.link);
  }

  private apply(code: number): void {
    const [sets, clears] = [SETS[code], CLEARS[code]];
    if (sets) {
      this.fg |= sets[0];
      this.bg |= sets[1];
    } else if (clears) {
      this.fg &= ~clears[0];
      this.bg &= ~clears[1];
      if (code === 0) this.underline = 0;
    } else if (code === 4 || code === 21 || code === 24) {
      this.setUnderline(code === 4 ? SINGLE : code === 21 ? DOUBLE : 0);
    } else if (code === 59) {
      this.underline &= ~COLOR;
    } else if (code % 10 < 8) {
      const base = code - (code % 10);
      if (base === 30 || base === 40) this.setColor(base + 8, PALETTE | (code - base));
      if (base === 90 || base === 100) this.setColor(base - 52, PALETTE | (code - base + 8));
    }
  }

  /**
   * Applies the colour whose code (38, 48 or 58) is at `at`, and returns how many further
   * parameters it used. `parts` is how many are joined to the code by colons.
   */
  private selectColor(params: number[], at: number, parts: number): number {
    const [target, space, left] = [params[at]!, params[at + 1], params.length - at - 1];
    if (space === 5 && left >= 2) {
      this.setColor(target, PALETTE | (params[at + 2]! & 0xff));
      return 2;
    }
    if (space !== 2 || left < 4) return 0;
    const used = parts || 4;
    if (used === 4 || used === 5) {
      const channel = (back: number) => (params[at + used - back]! & 0xff) << (8 * back);
      this.setColor(target, RGB | channel(2) | channel(1) | channel(0));
    }
    return used;
  }

  private setColor(target: number, color: number): void {
    if (target === 38) this.fg = (this.fg & ~COLOR) | color;
    else if (target === 48) this.bg = (this.bg & ~COLOR) | color;
    else this.underline = (this.underline & ~COLOR) | color;
  }

  private setUnderline(kind: number): void {
    this.underline = (this.underline & COLOR) | (kind << UNDERLINE_SHIFT);
    this.fg = kind ? this.fg | FG.underline : this.fg & ~FG.underline;
  }

  /** Brings `extended` and `blank` into line with the current style and this link. */
  private updateDerived(link: number): void {
    if (link !== this.link || this.underline !== this.extended._ext) {
      this.extended = this.extended.clone();
      this.extended.ext = this.underline;
      this.extended.urlId = link;
    }
    const needed = link !== 0 || (this.underline & ~(SINGLE << UNDERLINE_SHIFT)) !== 0;
    this.bg = needed ? this.bg | BG.extended : this.bg & ~BG.extended;
    this.blank.bg = this.bg & COLOR;
    this.blank.fg = this.blank.bg ? ERASED : 0;
  }
}
