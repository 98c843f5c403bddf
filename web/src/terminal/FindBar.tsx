/** The bar that finds text in a terminal, through all of its history. */
import { SearchAddon, type ISearchResultChangeEvent } from "@xterm/addon-search";
import { CaseSensitive, ChevronDown, ChevronUp, Regex, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../ui";
import { useHostFind } from "./hostFind";
import type { TerminalView } from "./view/view";

const MAX_HIGHLIGHTS = 1000;
const DECORATIONS = {
  matchBorder: "#d29922",
  matchOverviewRuler: "#d29922",
  activeMatchBorder: "#f0883e",
  activeMatchColorOverviewRuler: "#f0883e",
};

export function FindBar({ view }: { view: TerminalView }) {
  const surface = view.surfaces.shown.value;
  const input = useRef<HTMLInputElement>(null);
  const [term, setTerm] = useState(
    () => /^.{1,200}$/.exec(surface.xterm.getSelection())?.[0] ?? "",
  );
  const [caseSensitive, setCaseSensitive] = useState(false);
  const [regex, setRegex] = useState(false);
  const [result, setResult] = useState<ISearchResultChangeEvent | null>(null);
  const search = useMemo(() => new SearchAddon({ highlightLimit: MAX_HIGHLIGHTS }), [surface]);
  const valid = !regex || isRegex(term);
  const options = { caseSensitive, regex, decorations: DECORATIONS };
  // Once the host searches it goes on doing so, since each hit may bring another surface.
  const onHost = useRef(false);
  onHost.current ||= surface.partial && view.stream.whyClosed() === null;
  const remote = onHost.current && !surface.alternate.value;
  const query = { text: term, regex, ignore_case: !caseSensitive };
  const hostFind = useHostFind(view, remote && valid && term ? query : null);

  useLayoutEffect(() => {
    input.current!.focus();
    input.current!.select();
  }, [view.findRequests.value]);
  useLayoutEffect(() => {
    surface.xterm.loadAddon(search);
    search.onDidChangeResults(setResult);
    if (!remote) view.history.loadAll();
    return () => search.dispose();
  }, [search]);
  useEffect(() => {
    if (surface.lifetime.aborted) return;
    search.clearDecorations();
    if (valid && !remote) search.findPrevious(term, { ...options, incremental: true });
  }, [search, term, caseSensitive, regex, remote]);

  const step = (older: boolean): void => {
    if (remote) hostFind.step(older);
    else if (valid) search[older ? "findPrevious" : "findNext"](term, options);
  };
  const summary = remote ? hostFind.summary : describe(result);
  const close = (): void => {
    view.findRequests.value = 0;
    view.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && event.target === input.current) step(!event.shiftKey);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <div class="terminal-find" role="search" aria-label="Find in terminal" onKeyDown={onKeyDown}>
      <input
        ref={input}
        aria-label="Find"
        aria-invalid={!valid}
        placeholder="Find"
        spellcheck={false}
        value={term}
        onInput={(event) => setTerm(event.currentTarget.value)}
      />
      <output>{term && (valid ? summary : "Bad pattern")}</output>
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        pressed={caseSensitive}
        onClick={() => setCaseSensitive(!caseSensitive)}
      />
      <IconButton
        icon={Regex}
        label="Regular expression"
        pressed={regex}
        onClick={() => setRegex(!regex)}
      />
      <IconButton icon={ChevronUp} label="Older match" hint="Enter" onClick={() => step(true)} />
      <IconButton
        icon={ChevronDown}
        label="Newer match"
        hint="Shift+Enter"
        onClick={() => step(false)}
      />
      <IconButton icon={X} label="Close find" hint="Esc" onClick={close} />
    </div>
  );
}

function describe(result: ISearchResultChangeEvent | null): string {
  if (!result || result.resultCount === 0) return "No match";
  const count = result.resultCount >= MAX_HIGHLIGHTS ? `${MAX_HIGHLIGHTS}+` : result.resultCount;
  return result.resultIndex < 0 ? `${count} matches` : `${result.resultIndex + 1} of ${count}`;
}

function isRegex(pattern: string): boolean {
  try {
    new RegExp(pattern);
    return true;
  } catch {
    return false;
  }
}
