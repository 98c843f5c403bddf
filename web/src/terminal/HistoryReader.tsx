/**
 * A terminal's history as plain text in a dialog. A view cannot scroll back while a full-screen
 * program runs, so this is how that history is read.
 */
import { useLayoutEffect, useRef } from "preact/hooks";
import { callForData } from "../link";
import { Button, copyText, Dialog, showDialog } from "../ui";

/** More lines than this would make the page slow to lay out. */
const MAX_LINES = 20_000;

/** Opens at the end, or at `line`, which counts from 1. */
export async function readHistory(terminal: string, line?: number): Promise<void> {
  const { data } = await callForData("terminal.read", { terminal, history: true, unwrap: true });
  const lines = new TextDecoder().decode(data).trimEnd().split("\n");
  await showDialog((close) => <HistoryReader lines={lines} line={line} close={() => close()} />);
}

function HistoryReader(props: { lines: string[]; line?: number; close: () => void }) {
  const { lines, line, close } = props;
  const text = useRef<HTMLPreElement>(null);
  const at = line ? line - 1 : lines.length;
  const first = Math.max(0, Math.min(at - MAX_LINES / 2, lines.length - MAX_LINES));
  const end = Math.min(lines.length, first + MAX_LINES);
  // After the dialog's own effect, which opens it and so gives the text a size.
  useLayoutEffect(() => {
    text.current!.scrollTop = text.current!.scrollHeight;
    text.current!.querySelector("mark")?.scrollIntoView({ block: "center" });
  }, []);
  return (
    <Dialog
      title="History"
      width={1000}
      onClose={close}
      footer={<Button onClick={() => void copyText(lines.join("\n"))}>Copy all</Button>}
    >
      {end - first < lines.length && (
        <p class="muted">
          Lines {(first + 1).toLocaleString()} to {end.toLocaleString()} of{" "}
          {lines.length.toLocaleString()}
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
        {lines
          .slice(first, at)
          .map((each) => `${each}\n`)
          .join("")}
        {line && <mark>{lines[at]}</mark>}
        {lines
          .slice(at + 1, end)
          .map((each) => `\n${each}`)
          .join("")}
      </pre>
    </Dialog>
  );
}
