/** A terminal's conversation, read from its agent's files. Showing it never wakes the agent. */
import { ArrowDown, MessagesSquare } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useStream } from "../../link";
import type { FoundMessage, Terminal } from "../../protocol/generated";
import { Banner, Button, Empty, messageOf, useAsync } from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { isPhone } from "../../workspace/device";
import { currentPage } from "../../workspace/navigation";
import "./conversation.css";
import { loadMarkdown } from "./Markdown";
import { fromTurns, rowsOf, type ConversationRow, type Excerpt } from "./policy";
import { PromptBox } from "./PromptBox";
import { FoldedTools, MessageRow, TurnEnd } from "./rowViews";
import { useReadingPlace } from "./scrolling";
import { hasConversation, openRequest, shownConversation } from "./showing";
import { useExcerpt } from "./useExcerpt";

/** More is read once the user has scrolled this close to either end. */
const READ_AHEAD_PIXELS = 300;

export function Conversation({ terminal }: { terminal: Terminal }) {
  if (hasConversation(terminal)) return <AgentConversation key={terminal.id} terminal={terminal} />;
  return (
    <Empty icon={MessagesSquare} title="No agent has run here">
      Start one in this terminal, and its conversation shows here.
    </Empty>
  );
}

function AgentConversation({ terminal }: { terminal: Terminal }) {
  const { id, location } = terminal;
  const field = useRef<HTMLTextAreaElement>(null);
  const isLive = useRef(true);
  const place = useReadingPlace(() => isLive.current);
  const reading = useExcerpt(terminal, place.isFollowing);
  const { excerpt, error, live } = reading;
  isLive.current = live;
  const turns = useStream(location, "turn.watch", { terminal: id }).value;
  const markdown = useAsync(loadMarkdown, []);
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  const [hit, setHit] = useState<FoundMessage>();
  const unfold = (message: string) => setUnfolded((last) => new Set(last).add(message));

  const noReader = error?.cause === "no_reader";
  const rows = useMemo(() => {
    if (markdown.loading) return null;
    if (noReader && turns) {
      const known = fromTurns(turns);
      return rowsOf({ ...known, before: null, after: null }, known.turns, unfolded);
    }
    const own = turns?.filter(({ session }) => session === excerpt?.session) ?? [];
    return excerpt && rowsOf(excerpt, own, unfolded);
  }, [excerpt, turns, unfolded, noReader, markdown.loading]);
  useLayoutEffect(place.restore, [rows]);

  const covered = !!currentPage.value;
  useEffect(() => {
    shownConversation.value = covered ? null : id;
    return () => void (shownConversation.peek() === id && (shownConversation.value = null));
  }, [covered]);

  const request = openRequest.value;
  useEffect(() => {
    if (request?.terminal !== id) return;
    openRequest.value = null;
    const found = request.hit;
    if (!isPhone.value) (found ? place.scroller : field).current!.focus();
    if (!found) return;
    unfold(found.message);
    void reading.showHit(found).then((shown) => shown && setHit({ ...found }));
  }, [request]);
  useLayoutEffect(() => {
    const row = place.list.current!.querySelector<HTMLElement>("[aria-current=true]");
    if (hit && row) place.reveal(row, [...hit.text].slice(hit.start, hit.end).join(""));
  }, [hit, markdown.loading]);

  function showLatest(): void {
    setHit(undefined);
    place.follow(true);
    if (live) place.restore();
    else void reading.showLatest();
  }
  function onScroll(): void {
    // The browser may deliver a last scroll event after the view has closed.
    if (!place.scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = place.scroller.current;
    place.onScroll();
    if (place.isFollowing()) return;
    if (scrollTop < READ_AHEAD_PIXELS) reading.extend("before");
    else if (scrollHeight - scrollTop - clientHeight < READ_AHEAD_PIXELS) reading.extend("after");
  }

  function draw(row: ConversationRow) {
    const { key } = row;
    if (row.kind === "turn") return <TurnEnd key={key} terminal={terminal} turn={row.turn} />;
    if (row.kind === "tools") {
      return <FoldedTools key={key} hidden={row.hidden} unfold={() => unfold(row.first)} />;
    }
    const found = key === hit?.message && excerpt?.session === hit.session;
    return <MessageRow key={key} message={row.message} found={found} fromScreen={noReader} />;
  }
  const more = (side: "before" | "after", label: string) =>
    rows &&
    typeof excerpt?.[side] === "number" && (
      <Button
        key={side}
        variant="ghost"
        onClick={() => (place.follow(false), reading.extend(side))}
      >
        {label}
      </Button>
    );

  return (
    <div class="conversation fill">
      {excerpt && excerpt.sessions.length > 1 && (
        <SessionChoice
          excerpt={excerpt}
          choose={(session) => (place.follow(true), void reading.showSession(session))}
        />
      )}
      {excerpt?.problem && <Banner>{messageOf(excerpt.problem)}</Banner>}
      {noReader && (
        <Banner tone="muted">
          Moorage cannot read this agent's files, so each turn shows the end of its screen.
        </Banner>
      )}
      <div class="fill">
        <div
          ref={place.scroller}
          class="conversation-scroller"
          role="region"
          aria-label="Prompts and replies"
          tabIndex={0}
          onScroll={onScroll}
        >
          {/* What the user unfolds must not be scrolled away by its own growth. */}
          <div
            ref={place.list}
            class="messages"
            onClick={({ target }) =>
              (target as Element).closest(".tool-call") && place.follow(false)
            }
          >
            {more("before", "Show earlier messages")}
            {rows?.map(draw)}
            {more("after", "Show later messages")}
          </div>
          {!rows && (
            <HostPlaceholder
              location={location}
              error={noReader ? undefined : error}
              retry={() => void reading.showLatest()}
            />
          )}
          {rows?.length === 0 && !excerpt?.problem && (
            <Empty icon={MessagesSquare} title="Nothing has been said yet" />
          )}
        </div>
        {!(place.atEnd && live) && (
          <div class="to-latest">
            <Button icon={ArrowDown} onClick={showLatest}>
              Latest
            </Button>
          </div>
        )}
      </div>
      <PromptBox terminal={terminal} fieldRef={field} onSent={showLatest} />
    </div>
  );
}

/** Each `/clear` starts another conversation in the same terminal. */
function SessionChoice(props: { excerpt: Excerpt; choose: (session: string) => void }) {
  const { session, sessions } = props.excerpt;
  return (
    <div class="toolbar row">
      <select
        class="input"
        aria-label="Conversation"
        value={session ?? ""}
        onChange={({ currentTarget }) => props.choose(currentTarget.value)}
      >
        {sessions.map((each, index) => (
          <option key={each} value={each}>
            Conversation {index + 1} of {sessions.length}
          </option>
        ))}
      </select>
    </div>
  );
}
