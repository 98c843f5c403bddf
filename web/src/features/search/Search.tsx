/** The search page. Results stream in, and choosing one opens that line or message. */
import { signal } from "@preact/signals";
import { CaseSensitive, LoaderCircle, Regex, TextSearch } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { connection, stream, terminal, type LinkError } from "../../link";
import type { Query } from "../../protocol/generated";
import { showHit } from "../../terminal";
import {
  attempt,
  Badge,
  Empty,
  ErrorState,
  IconButton,
  Loading,
  messageOf,
  plural,
  VirtualList,
} from "../../ui";
import { Slot } from "../../widgets/Slot";
import { StatusIcon } from "../../widgets/StatusIcon";
import { folderLabel } from "../../workspace/derived";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";
import { openConversation, openScreen } from "../conversation";
import { keyOf, nextLine, rowsOf, splitAtMatch, type Found, type SearchRow } from "./policy";
import "./search.css";

const TYPING_PAUSE_MS = 200;
const MATCHES_EACH = 200;
const ROW_PIXELS = 26;

/** The query outlasts a visit to a result. It stays out of the URL, because it may be a secret. */
const query = signal<Query>({ text: "", regex: false, ignore_case: true });

interface SearchState {
  results: Found[];
  done: boolean;
  error?: LinkError | null;
}

function useSearch(wanted: Query): SearchState {
  const [outcome, setOutcome] = useState<SearchState>({ results: [], done: false });
  const online = connection.value === "online";
  useEffect(() => {
    setOutcome({ results: [], done: !wanted.text });
    if (!wanted.text || !online) return;
    let cancel = () => clearTimeout(timer);
    const timer = setTimeout(() => {
      const params = { query: wanted, limit_each: MATCHES_EACH };
      let running = 2;
      const handlers = {
        item: (found: Found) =>
          setOutcome((last) => ({ ...last, results: [...last.results, found] })),
        end(error: LinkError | null) {
          const done = --running === 0;
          setOutcome((last) => ({ ...last, done, error: last.error ?? error }));
        },
      };
      const open = [
        stream("conversation.search", params, handlers),
        stream("search", params, handlers),
      ];
      cancel = () => open.forEach((each) => each.cancel());
    }, TYPING_PAUSE_MS);
    return () => cancel();
  }, [wanted, online]);
  return outcome;
}

function openResult(row: SearchRow | undefined): void {
  if (row?.kind === "terminal") openTerminal(row.terminal);
  else if (row?.kind === "message") openConversation(row.terminal, row.message);
  else if (row) {
    openScreen(row.terminal);
    void attempt(showHit(row.terminal, row.line));
  }
}

export function Search() {
  const input = useRef<HTMLInputElement>(null);
  const { text, regex, ignore_case } = query.value;
  const { results, done, error } = useSearch(query.value);
  const rows = useMemo(() => rowsOf(results), [results]);
  const [moved, setMoved] = useState<string | null>(null);
  const cursor = moved ? rows.findIndex((row) => keyOf(row) === moved) : nextLine(rows, -1, 1);
  const move = (step: 1 | -1) => {
    const next = rows[nextLine(rows, cursor, step)];
    if (next) setMoved(keyOf(next));
  };
  useLayoutEffect(() => (input.current!.focus(), input.current!.select()), []);

  const change = (part: Partial<Query>) => {
    query.value = { ...query.value, ...part };
    setMoved(null);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") move(1);
    else if (event.key === "ArrowUp") move(-1);
    else if (event.key === "Enter") openResult(rows[cursor]);
    else if (event.key === "Escape") input.current!.closest<HTMLElement>(".page")?.focus();
    else return;
    event.preventDefault();
  };
  const headings = rows.filter((row) => row.kind === "terminal");
  const total = (of: "messages" | "lines") => headings.reduce((sum, row) => sum + row[of], 0);

  return (
    <>
      <div class="toolbar row">
        <input
          ref={input}
          class="input mono"
          role="combobox"
          aria-label="Search all terminals"
          aria-expanded={rows.length > 0}
          aria-controls={rows.length ? "search-results" : undefined}
          aria-activedescendant={rows[cursor] ? `found-${cursor}` : undefined}
          placeholder="Search every screen, history and conversation"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={text}
          onInput={(event) => change({ text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        <IconButton
          icon={CaseSensitive}
          label="Match case"
          pressed={!ignore_case}
          onClick={() => change({ ignore_case: !ignore_case })}
        />
        <IconButton
          icon={Regex}
          label="Regular expression"
          pressed={regex}
          onClick={() => change({ regex: !regex })}
        />
      </div>
      <Slot name="search-results" query={query.value} />
      {error ? (
        <ErrorState title="The search stopped" error={error} />
      ) : rows.length ? (
        <>
          <p class="search-count row muted" role="status">
            {countText(total("messages"), total("lines"))} in {plural(headings.length, "terminal")}
            {!done && <LoaderCircle size={13} class="spin" aria-label="Still searching" />}
          </p>
          <VirtualList
            id="search-results"
            role="listbox"
            aria-label="Results"
            tabIndex={0}
            items={rows}
            rowHeight={ROW_PIXELS}
            rowKey={(_, index) => index}
            reveal={cursor}
            onKeyDown={onKeyDown}
          >
            {(row, index) => (
              <div
                id={`found-${index}`}
                class="list-row row"
                role="option"
                aria-selected={index === cursor}
                onClick={() => openResult(row)}
              >
                {row.kind === "terminal" ? <TerminalHeading row={row} /> : <MatchLine row={row} />}
              </div>
            )}
          </VirtualList>
        </>
      ) : done ? (
        <Empty
          icon={TextSearch}
          title={text ? "No open terminal has that" : "Search all terminals"}
        >
          Parked, sleeping and remote terminals are searched too, and none is woken.
        </Empty>
      ) : (
        <Loading label={connection.value === "online" ? "Searching…" : "Waiting for Moorage…"} />
      )}
    </>
  );
}

function countText(messages: number, lines: number): string {
  const counts = [
    messages && plural(messages, "message"),
    (lines || !messages) && plural(lines, "line"),
  ];
  return counts.filter(Boolean).join(" and ");
}

function TerminalHeading({ row }: { row: SearchRow & { kind: "terminal" } }) {
  const found = terminal(row.terminal).value;
  const { messages, more, lines, omitted } = row;
  const counts = [
    (messages || more) && `${more ? "latest " : ""}${plural(messages, "message")}`,
    lines && `${omitted ? `latest ${lines - omitted} of ` : ""}${plural(lines, "line")}`,
    row.error && messageOf(row.error),
  ];
  return (
    <>
      {found && <StatusIcon terminal={found} />}
      <b class="truncate">{found ? terminalLabel(found) : "Closed"}</b>
      <span class="grow truncate muted">{found && folderLabel(found)}</span>
      <span class="truncate muted">{counts.filter(Boolean).join(" · ")}</span>
    </>
  );
}

function MatchLine({ row }: { row: SearchRow & { kind: "line" | "message" } }) {
  const [before, match, after] = splitAtMatch(row.kind === "line" ? row.line : row.message);
  return (
    <>
      <span class="found-line grow mono truncate">
        {before}
        <mark>{match}</mark>
        {after}
      </span>
      {row.kind === "message" && <Badge>{row.message.kind}</Badge>}
    </>
  );
}
