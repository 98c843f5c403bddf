/** The order of the inbox, and the words for a notice. Pure. */
import type { Notice } from "../../protocol/generated";

const HEADLINES: Record<Notice["kind"], string> = {
  question: "Needs you",
  done: "Finished",
  error: "Stopped with an error",
  bell: "Rang the bell",
  notification: "Sent a notification",
  exit: "Failed",
  check: "Failed its check",
  limit: "Reached a limit",
  memory: "Low on memory",
};

/** Python's `headline_of` has the same words. */
export function headlineOf({ kind, pull_request }: Pick<Notice, "kind" | "pull_request">): string {
  return pull_request ? "Pull request" : HEADLINES[kind];
}

export function longestWaitFirst(notices: Iterable<Notice>): Notice[] {
  return [...notices].sort((a, b) => a.at - b.at);
}

/** The notice to go to next: the oldest unread one, or else the one after the active terminal's. */
export function nextToAttend(inbox: readonly Notice[], active: string | null): Notice | undefined {
  const at = inbox.findIndex(({ terminal }) => terminal === active);
  const others = (some: readonly Notice[]) => some.filter(({ terminal }) => terminal !== active);
  const inTurn = others([...inbox.slice(at + 1), ...inbox.slice(0, at + 1)]);
  return others(inbox).find(({ read }) => !read) ?? inTurn[0] ?? inbox[at];
}

export function bodyOf({ title, text }: Pick<Notice, "title" | "text">): string {
  return [title, text].filter(Boolean).join(": ");
}

/** A notice's own words, less those that its reply repeats. */
export function besidesReply(notice: Pick<Notice, "title" | "text" | "reply">): string {
  const body = bodyOf(notice);
  const words = (text: string) => text.replace(/(…|\.{3})$/, "").replaceAll(/\s+/g, " ");
  return notice.reply && words(notice.reply).includes(words(notice.text)) ? "" : body;
}

export function formatCountdown(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
