/** The join of a terminal's two halves. It runs the same test vectors as the Python one. */
import { UNOBSERVED, type Authored, type Observed, type Terminal } from "./generated";

/** True only while a process runs, so never shown for a sleeping terminal. */
const NOT_LIVE = {
  agent: null,
  foreground: null,
  pid: null,
  running: false,
  busy: false,
  progress: null,
};

/** Authored wins, and its frozen `pr` stands in for the live one while it sleeps. */
export function join(authored: Authored, observed: Observed | null | undefined): Terminal {
  const seen = observed ?? UNOBSERVED;
  return authored.state === "sleeping"
    ? { ...seen, ...authored, ...NOT_LIVE }
    : { ...seen, ...authored, pr: seen.pr };
}
