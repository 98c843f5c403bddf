/**
 * Parses bytes into actions by the screen model's rules. xterm.js decodes UTF-8 first and parses
 * second. The model does the opposite, so the two would disagree on malformed output.
 */

import { MAX_OSC_BYTES } from "./model.json";

/**
 * A CSI or ESC sequence. The object is reused, so it is valid only during the call that gets it.
 */
export interface Sequence {
  /** Its private marker, intermediates and final byte: "?h", " q", "(0". */
  name: string;
  params: number[];
  /** Bit n is set when a colon follows parameter n. */
  colons: number;
}

export interface Actions {
  /** A run of printable ASCII. */
  text(bytes: Uint8Array, start: number, end: number): void;
  character(codePoint: number): void;
  control(code: number): void;
  escape(name: string): void;
  csi(sequence: Sequence): void;
  /** Returns how many of the following bytes to skip. */
  osc(body: string): number;
}

const GROUND = 0;
const ESCAPE = 1;
const ESCAPE_INTERMEDIATE = 2;
const ENTRY = 3;
const PARAMS = 4;
const INTERMEDIATE = 5;
const BAD_CSI = 6;
const APC = 7;
const OSC = 8;
const DCS_BODY = 9;

const [BEL, CAN, SUB, ESC, DEL] = [0x07, 0x18, 0x1a, 0x1b, 0x7f];
const MAX_PARAMS = 24;
const MAX_PARAM = 0xffff;
const MAX_INTERMEDIATES = 4;
export const REPLACEMENT = 0xfffd;
const SMALL_OSC_BYTES = 256;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** Decodes an OSC's body. Control bytes are dropped first, since one may be inside a character. */
const textOf = (bytes: Uint8Array) => utf8.decode(bytes.filter((byte) => byte >= 0x20));

export class Parser {
  private state = GROUND;
  private readonly sequence: Sequence = { name: "", params: [], colons: 0 };
  /** The parameter being read, or -1 before its first digit. */
  private value = -1;
  /** True while reading the start of a DCS string, which has the syntax of a CSI sequence. */
  private inDcs = false;
  private osc = new Uint8Array(SMALL_OSC_BYTES);
  private oscLength = 0;
  private skip = 0;
  // An unfinished UTF-8 character, and the range that its next byte must lie in.
  private codePoint = 0;
  private missing = 0;
  private lowest = 0x80;
  private highest = 0xbf;

  constructor(private readonly actions: Actions) {}

  feed(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at]!;
      if (this.skip) this.skip--;
      else if (byte === DEL) continue;
      else if (this.state !== GROUND) this.inSequence(byte);
      else if (this.missing && this.continueCharacter(byte)) continue;
      else if (byte >= 0x80) this.startCharacter(byte);
      else if (byte === ESC) this.enter(ESCAPE);
      else if (byte < 0x20) this.actions.control(byte);
      else {
        const start = at;
        while (at + 1 < bytes.length && bytes[at + 1]! >= 0x20 && bytes[at + 1]! < DEL) at++;
        this.actions.text(bytes, start, at + 1);
      }
    }
  }

  private startCharacter(byte: number): void {
    if (byte < 0xc2 || byte > 0xf4) return this.actions.character(REPLACEMENT);
    this.missing = byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : 3;
    this.codePoint = byte & (0x3f >> this.missing);
    this.lowest = byte === 0xe0 ? 0xa0 : byte === 0xf0 ? 0x90 : 0x80;
    this.highest = byte === 0xed ? 0x9f : byte === 0xf4 ? 0x8f : 0xbf;
  }

  /** Returns false if the byte cannot continue the character. The caller then reads it again. */
  private continueCharacter(byte: number): boolean {
    if (byte < this.lowest || byte > this.highest) {
      this.missing = 0;
      this.actions.character(REPLACEMENT);
      return false;
    }
    this.codePoint = (this.codePoint << 6) | (byte & 0x3f);
    this.lowest = 0x80;
    this.highest = 0xbf;
    if (--this.missing === 0 && this.codePoint >= 0xa0) this.actions.character(this.codePoint);
    return true;
  }

  private enter(state: number): void {
    this.state = state;
    this.sequence.name = "";
    this.sequence.params = [];
    this.sequence.colons = 0;
    this.value = -1;
    this.inDcs = false;
  }

  private inSequence(byte: number): void {
    const state = this.state;
    if (state === OSC) this.inOsc(byte);
    else if (byte === ESC) this.enter(ESCAPE);
    else if (byte === CAN || byte === SUB) this.state = GROUND;
    else if (state === DCS_BODY || byte >= 0xa0) return;
    else if (byte >= 0x80) this.afterEscape(byte - 0x40);
    else if (state === APC) return;
    else if (byte < 0x20) return this.inDcs ? undefined : this.actions.control(byte);
    else if (state >= ENTRY) this.inCsi(byte);
    else if (byte < 0x30) this.collect(byte, ESCAPE_INTERMEDIATE);
    else if (state === ESCAPE) this.afterEscape(byte);
    else {
      this.state = GROUND;
      this.actions.escape(this.sequence.name + String.fromCharCode(byte));
    }
  }

  private afterEscape(byte: number): void {
    const final = String.fromCharCode(byte);
    if (final === "[" || final === "P") {
      this.enter(ENTRY);
      this.inDcs = final === "P";
    } else if (final === "]") {
      this.state = OSC;
      this.oscLength = 0;
    } else if (final === "X" || final === "^" || final === "_") {
      this.state = APC;
    } else {
      this.state = GROUND;
      this.actions.escape(final);
    }
  }

  private collect(byte: number, next: number): void {
    if (this.sequence.name.length < MAX_INTERMEDIATES) {
      this.sequence.name += String.fromCharCode(byte);
    }
    this.state = next;
  }

  private inCsi(byte: number): void {
    const { state, sequence } = this;
    const colon = byte === 0x3a;
    if (byte >= 0x40) {
      this.state = this.inDcs ? DCS_BODY : GROUND;
      if (this.inDcs || state === BAD_CSI || sequence.params.length >= MAX_PARAMS) return;
      if (this.value >= 0) sequence.params.push(this.value);
      sequence.name += String.fromCharCode(byte);
      if (!sequence.colons || byte === 0x6d) this.actions.csi(sequence);
    } else if (state === BAD_CSI) {
      return;
    } else if (byte < 0x30) {
      this.collect(byte, INTERMEDIATE);
    } else if (byte > 0x3b && state === ENTRY) {
      this.collect(byte, PARAMS);
    } else if (byte > 0x3b || state === INTERMEDIATE || (colon && state === ENTRY)) {
      this.state = BAD_CSI;
    } else {
      this.state = PARAMS;
      if (byte < 0x3a) {
        this.value = Math.min(Math.max(this.value, 0) * 10 + byte - 0x30, MAX_PARAM);
      } else if (sequence.params.length < MAX_PARAMS) {
        if (colon) sequence.colons |= 1 << sequence.params.length;
        sequence.params.push(Math.max(this.value, 0));
        this.value = -1;
      }
    }
  }

  private inOsc(byte: number): void {
    if (byte === BEL || byte === ESC || byte === CAN || byte === SUB) {
      const acts = (byte === BEL || byte === ESC) && this.oscLength <= MAX_OSC_BYTES;
      const body = acts ? textOf(this.osc.subarray(0, this.oscLength)) : "";
      if (this.osc.length > SMALL_OSC_BYTES) this.osc = new Uint8Array(SMALL_OSC_BYTES);
      this.enter(byte === ESC ? ESCAPE : GROUND);
      if (body) this.skip = this.actions.osc(body);
      if (this.skip) this.state = GROUND;
    } else if (this.oscLength <= MAX_OSC_BYTES) {
      if (this.oscLength === this.osc.length) {
        const larger = new Uint8Array(2 * this.oscLength);
        larger.set(this.osc);
        this.osc = larger;
      }
      this.osc[this.oscLength++] = byte;
    }
  }
}
