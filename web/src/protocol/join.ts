/**
 * Merges a terminal's authored and observed records. It shares test vectors with the Python join.
 */
import { UNOBSERVED, type Authored, type Observed, type Terminal } from "./generated";

/** The fields that describe a running process, as they are for a sleeping terminal. */
const NOT_LIVE = {
  agent: null,
  foreground: null,
  pid: null,
  running: false,
  busy: false,
  progress: null,
  ports: [],
};

/**
 * Authored fields override observed ones, except `pr`: the authored one is a copy made when the
 * terminal went to sleep, and is used only while it sleeps.
 */
export function join(authored: Authored, observed: Observed | null | undefined): Terminal {
  const seen = observed ?? UNOBSERVED;
  return authored.state === "sleeping"
    ? { ...seen, ...authored, ...NOT_LIVE }
    : { ...seen, ...authored, pr: seen.pr };
}
