/** Which part of a conversation the page holds, and the rows in which it is shown. Pure. */
import type { ConversationPage, Message, Turn } from "../../protocol/generated";

/** Beyond either bound, the messages furthest from those being read are let go. */
export const MAX_HELD_MESSAGES = 400;
export const MAX_HELD_CHARS = 3_000_000;
/** A longer run of tool calls shows only its last, until it is unfolded. */
const MAX_UNFOLDED_TOOLS = 3;

/** Neighbouring messages. `before` and `after` say where to read on, as in a page. */
export type Excerpt = ConversationPage;
type End = "oldest" | "newest";

// The host leaves out a field that has its default.
export const idOf = ({ id = "" }: Message) => id;
const positionOf = ({ position = 0 }: Message) => position;
const sizeOf = ({ text, input, output }: Message) =>
  (text?.length ?? 0) + (input?.length ?? 0) + (output?.length ?? 0);

/** Adds or replaces messages by id, and applies the bounds, keeping the end that is named. */
export function withMessages(excerpt: Excerpt, added: readonly Message[], keep: End): Excerpt {
  const byId = new Map([...excerpt.messages, ...added].map((message) => [idOf(message), message]));
  const all = [...byId.values()].sort((a, b) => positionOf(a) - positionOf(b));
  let chars = 0;
  const count = (keep === "oldest" ? all : all.toReversed()).findIndex(
    (message, index) =>
      ((chars += sizeOf(message)) > MAX_HELD_CHARS && index > 0) || index >= MAX_HELD_MESSAGES,
  );
  if (count < 0) return { ...excerpt, messages: all };
  return keep === "oldest"
    ? { ...excerpt, messages: all.slice(0, count), after: positionOf(all[count - 1]!) }
    : { ...excerpt, messages: all.slice(-count), before: positionOf(all.at(-count)!) };
}

export const withEarlier = (excerpt: Excerpt, { messages, before, problem }: ConversationPage) =>
  withMessages({ ...excerpt, before, problem }, messages, "oldest");

export const withLater = (excerpt: Excerpt, { messages, after, problem }: ConversationPage) =>
  withMessages({ ...excerpt, after, problem }, messages, "newest");

/** Starts again from the last page. What lies above it stays, if the two still overlap. */
export function withLastPage(excerpt: Excerpt | null, page: ConversationPage, keep: End): Excerpt {
  const [first] = page.messages;
  const isFirst = (each: Message) => each.id === first?.id && each.position === first?.position;
  const overlap = excerpt?.messages.findIndex(isFirst) ?? -1;
  if (!excerpt || overlap <= 0 || excerpt.session !== page.session) return page;
  const above = { ...page, before: excerpt.before, messages: excerpt.messages.slice(0, overlap) };
  return withMessages(above, page.messages, keep);
}

/** The turns of an agent whose files cannot be read: each prompt, and the end of its screen. */
export function fromTurns(turns: readonly Turn[]): { messages: Message[]; turns: Turn[] } {
  return {
    turns: turns.map((turn) => ({ ...turn, message: `prompt ${turn.number}` })),
    messages: turns.flatMap(({ number, prompt, reply, started_at: at }): Message[] => [
      {
        kind: prompt ? "prompt" : "note",
        id: `prompt ${number}`,
        text: prompt ?? "A turn whose prompt is not known",
        at,
      },
      ...(reply ? [{ kind: "reply" as const, id: `reply ${number}`, text: reply }] : []),
    ]),
  };
}

export type ConversationRow = { key: string } & (
  | { kind: "message"; message: Message }
  /** Stands for tool calls that are folded away. `first` is the id of the first of them. */
  | { kind: "tools"; first: string; hidden: Message[] }
  /** Ends a turn, with a link to its diff. */
  | { kind: "turn"; turn: Turn }
);

/** A run of tool calls is shown whole if the id of any of them is in `unfolded`. */
export function rowsOf(
  { messages, before, after }: Pick<Excerpt, "messages" | "before" | "after">,
  turns: readonly Turn[],
  unfolded: ReadonlySet<string>,
): ConversationRow[] {
  const rows: ConversationRow[] = [];
  const starts = new Map(turns.map((turn) => [turn.message, turn]));
  // An excerpt may begin in the middle of a turn.
  const firstAt = messages[0]?.at ?? -Infinity;
  const midway = before !== null && messages[0]?.kind !== "prompt";
  let turn = midway ? turns.findLast(({ started_at }) => started_at <= firstAt) : undefined;
  let tools: Message[] = [];

  const add = (message: Message) => rows.push({ kind: "message", key: idOf(message), message });
  const endTools = () => {
    if (tools.length > MAX_UNFOLDED_TOOLS && !tools.some((tool) => unfolded.has(idOf(tool)))) {
      const first = idOf(tools[0]!);
      rows.push({
        kind: "tools",
        key: `\ntools ${first}`,
        first,
        hidden: tools.splice(0, tools.length - 1),
      });
    }
    tools.forEach(add);
    tools = [];
  };
  const endTurn = () => {
    endTools();
    if (turn?.ended_at) rows.push({ kind: "turn", key: `\nturn ${turn.number}`, turn });
  };
  for (const message of messages) {
    // A prompt that was typed while the agent worked belongs to the turn that it steered.
    const steers = (message.at ?? Infinity) < (turn?.ended_at ?? 0);
    if (starts.has(idOf(message)) || (message.kind === "prompt" && !steers)) {
      endTurn();
      turn = starts.get(idOf(message));
    }
    if (message.kind === "tool") tools.push(message);
    else {
      endTools();
      add(message);
    }
  }
  if (after === null) endTurn();
  else endTools();
  return rows;
}

/** A reply's last line, if it asks something. A folded reply must not hide that. */
export function closingQuestion(reply: string): string | null {
  const last = reply.trimEnd().split("\n").at(-1)!;
  return /[?？؟](\s|[*_)"”]*$)/.test(last) ? last.trim() : null;
}
