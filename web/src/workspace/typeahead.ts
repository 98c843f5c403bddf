/** Buffers what is typed while a terminal starts, so that the previous terminal does not get it. */
import { viewActions } from "../terminal";

const CONTROLS: Record<string, string> = { Enter: "\r", Backspace: "\x7f", Tab: "\t" };

let activeBuffer = new AbortController();

/**
 * Starts buffering keys, until Escape, a click or a call of the returned function. That function
 * types the buffered text into the given terminal.
 */
export function bufferTyping(): (terminal: string | null) => void {
  activeBuffer.abort();
  const own = (activeBuffer = new AbortController());
  let typed = "";
  const capture = (event: KeyboardEvent) => {
    const field = (event.target as Element).closest("input, select, dialog, textarea");
    if (event.metaKey || (field && !field.closest(".xterm"))) return;
    const plain = !event.ctrlKey && [...event.key].length === 1;
    typed += plain ? event.key : (CONTROLS[event.key] ?? "");
    if (event.key === "Escape") own.abort();
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", capture, { capture: true, signal: own.signal });
  addEventListener("pointerdown", () => own.abort(), { capture: true, signal: own.signal });
  return (terminal) => {
    own.abort();
    if (terminal && typed) viewActions(terminal).type(typed);
  };
}
