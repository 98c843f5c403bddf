/** Holds a bounded part of a conversation, and keeps it current while it reaches the end. */
import { useEffect, useRef, useState } from "preact/hooks";
import { call, reachable, stream, type LinkError } from "../../link";
import type { ConversationChange, FoundMessage, Terminal } from "../../protocol/generated";
import { attempt } from "../../ui";
import { idOf, withEarlier, withLastPage, withLater, withMessages, type Excerpt } from "./policy";

/** How many messages are read on each side of a search hit. */
const AROUND_HIT = 40;

interface Held {
  excerpt: Excerpt | null;
  /** It is of an earlier conversation of the terminal, which no longer grows. */
  past?: boolean;
  error?: LinkError;
}

/** `isFollowing` tells whether the user is at the end. If not, what they read is never let go. */
export function useExcerpt(terminal: Terminal, isFollowing: () => boolean) {
  const { id, location, agent_session, conversation } = terminal;
  const [held, setHeld] = useState<Held>({ excerpt: null });
  const [busy, setBusy] = useState(false);
  const [round, setRound] = useState(0);
  const lastRead = useRef(0);
  const isLive = ({ excerpt, past }: Held) => !past && (excerpt?.after ?? null) === null;
  const live = isLive(held);
  const online = reachable(location);

  useEffect(() => {
    if (!live || !online) return;
    const apply = (last: Held, { page, put, drop }: ConversationChange): Held => {
      const keep = isFollowing() ? "newest" : "oldest";
      if (!isLive(last)) return last;
      if (page) return { excerpt: withLastPage(last.excerpt, page, keep) };
      if (!last.excerpt) return last;
      const messages = last.excerpt.messages.filter((message) => !drop.includes(idOf(message)));
      return { excerpt: withMessages({ ...last.excerpt, messages }, put, keep) };
    };
    const open = stream(
      "conversation.watch",
      { terminal: id },
      {
        item: (change) => setHeld((last) => apply(last, change)),
        end: (error) => error && error.code !== "unreachable" && setHeld({ excerpt: null, error }),
      },
    );
    return () => open.cancel();
  }, [live, online, round, conversation?.agent, conversation?.readable]);

  /** Runs a read, and applies its result unless the user has asked for something else since. */
  async function load(read: () => Promise<(last: Held) => Held>): Promise<boolean> {
    const number = ++lastRead.current;
    setBusy(true);
    const change = await attempt(read);
    if (number !== lastRead.current) return false;
    setBusy(false);
    if (change) setHeld(change);
    setRound((last) => last + 1);
    return !!change;
  }
  const read = (
    session: string | null,
    range: { before?: number; after?: number; limit?: number },
  ) => call("conversation.read", { terminal: id, session, ...range });
  const opened = (excerpt: Excerpt) => () => ({
    excerpt,
    past: excerpt.session !== (agent_session ?? excerpt.sessions.at(-1)),
  });

  function extend(side: "before" | "after"): void {
    const from = held.excerpt?.[side] ?? null;
    if (busy || from === null) return;
    void load(async () => {
      const page = await read(held.excerpt!.session, { [side]: from });
      const join = side === "before" ? withEarlier : withLater;
      return (last) =>
        last.excerpt?.session === page.session && last.excerpt[side] === from
          ? { ...last, excerpt: join(last.excerpt, page) }
          : last;
    });
  }

  return {
    ...held,
    live,
    busy,
    extend,
    showLatest: () => load(() => Promise.resolve(() => ({ excerpt: null }))),
    showSession: (session: string) => load(async () => opened(await read(session, {}))),
    showHit: ({ session, position, message }: FoundMessage) =>
      load(async () => {
        const [above, below] = await Promise.all([
          read(session, { before: position + 1, limit: AROUND_HIT }),
          read(session, { after: position, limit: AROUND_HIT }),
        ]);
        const excerpt = withLater(above, below);
        if (excerpt.messages.some((each) => idOf(each) === message)) return opened(excerpt);
        throw new Error(above.problem ?? "That message is no longer in the conversation.");
      }),
  };
}
