/**
 * Looks up character widths and grapheme clusters as the screen model does, in the tables that
 * scripts/generate_model_tables.py writes.
 */

import { CLASS_RANGES, CLASS_WIDTHS, CLUSTER_STARTS, CLUSTER_STATES } from "./model.json";

/** Results of `nextState`: the code point starts a cell of its own, or is dropped. */
export const BREAKS = -1;
export const DROPPED = -2;

const CODE_POINTS = 0x110000;
/** Almost all text is below this code point, so that range gets a flat lookup table. */
const COMMON = 0x20000;

// CLASS_RANGES is pairs of a range's first code point and its class.
const commonClasses = new Uint8Array(COMMON);
for (let at = 0; at < CLASS_RANGES.length; at += 2) {
  commonClasses.fill(CLASS_RANGES[at + 1]!, CLASS_RANGES[at], CLASS_RANGES[at + 2] ?? CODE_POINTS);
}

function classOf(codePoint: number): number {
  if (codePoint < COMMON) return commonClasses[codePoint]!;
  let at = CLASS_RANGES.length - 2;
  while (CLASS_RANGES[at]! > codePoint) at -= 2;
  return CLASS_RANGES[at + 1]!;
}

export function widthOf(codePoint: number): number {
  return codePoint <= 0xff ? 1 : CLASS_WIDTHS[classOf(codePoint)]!;
}

export function nextState(state: number, codePoint: number): number {
  return CLUSTER_STATES[state]!.next[classOf(codePoint)]!;
}

export function stateWidth(state: number): number {
  return CLUSTER_STATES[state]!.width;
}

/** The state of the cluster that a cell holds. */
export function stateOf(text: string): number {
  let state = BREAKS;
  for (const character of text) {
    const codePoint = character.codePointAt(0)!;
    const next = state < 0 ? BREAKS : nextState(state, codePoint);
    state = next < 0 ? CLUSTER_STARTS[classOf(codePoint)]! : next;
  }
  return state;
}
