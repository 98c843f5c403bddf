/**
 * A terminal's history as plain text in a dialog, a page at a time. A view cannot scroll back while
 * a full-screen program runs, so this is how that history is read.
 */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, callForData } from "../link";
import type { LinePage } from "../protocol/generated";
import { attempt, Button, copyText, Dialog, showDialog } from "../ui";

/** More lines than this would make the page slow to lay out. */
const PAGE_LINES = 10_000;

function readPage(terminal: string, around: number | null): Promise<LinePage> {
  return call("terminal.lines", { terminal, around, count: PAGE_LINES });
}

/** Opens at the end, or at the line with this number. */
export async function readHistory(terminal: string, marked?: number): Promise<void> {
  const page = await readPage(terminal, marked ?? null);
  await showDialog((close) => (
    <HistoryReader terminal={terminal} firstPage={page} marked={marked} close={() => close()} />
  ));
}

interface Props {
  terminal: string;
  firstPage: LinePage;
  marked?: number;
  close: () => void;
}

function HistoryReader({ terminal, firstPage, marked, close }: Props) {
  const [{ page, atEnd }, show] = useState({ page: firstPage, atEnd: true });
  const { first, lines, oldest, newest } = page;
  const text = useRef<HTMLPreElement>(null);
  const last = first + lines.length - 1;
  const at = marked !== undefined && marked >= first && marked <= last ? marked - first : null;
  // After the dialog's own effect, which opens it and so gives the text a size.
  useLayoutEffect(() => {
    text.current!.scrollTop = atEnd ? text.current!.scrollHeight : 0;
    if (page === firstPage)
      text.current!.querySelector("mark")?.scrollIntoView({ block: "center" });
    else text.current!.focus({ preventScroll: true });
  }, [page]);

  const turn = async (older: boolean): Promise<void> => {
    const around = (older ? first - PAGE_LINES : last + 1) + PAGE_LINES / 2;
    show({ page: await readPage(terminal, around), atEnd: older });
  };
  const copyAll = async (): Promise<void> => {
    const { data } = await callForData("terminal.read", { terminal, history: true, unwrap: true });
    await copyText(new TextDecoder().decode(data).trimEnd());
  };
  const paged = first > oldest || last < newest;
  const place = (line: number): string => (line - oldest + 1).toLocaleString();
  const footer = (
    <>
      {paged && (
        <>
          <Button disabled={first <= oldest} onClick={() => void attempt(turn(true))}>
            Older
          </Button>
          <Button disabled={last >= newest} onClick={() => void attempt(turn(false))}>
            Newer
          </Button>
        </>
      )}
      <Button onClick={() => void attempt(copyAll())}>Copy all</Button>
    </>
  );
  return (
    <Dialog title="History" width={1000} onClose={close} footer={footer}>
      {paged && (
        <p class="muted" role="status">
          Lines {place(first)} to {place(last)} of {place(newest)}
        </p>
      )}
      <pre
        ref={text}
        class="history-reader mono"
        role="region"
        aria-label="History"
        tabIndex={0}
        autofocus
      >
        {at === null ? (
          lines.join("\n")
        ) : (
          <>
            {[...lines.slice(0, at), ""].join("\n")}
            <mark>{lines[at]}</mark>
            {["", ...lines.slice(at + 1)].join("\n")}
          </>
        )}
      </pre>
    </Dialog>
  );
}
