/** Keeps what is typed while a terminal starts, so that it does not land in the one before it. */
import { viewActions } from "../terminal";

const CONTROLS: Record<string, string> = { Enter: "\r", Backspace: "\x7f", Tab: "\t" };

let holding = new AbortController();

/** Escape or a click ends it early. Gives the function that hands the text to the new terminal. */
export function holdTyping(): (terminal: string | null) => void {
  holding.abort();
  const own = (holding = new AbortController());
  let typed = "";
  const keep = (event: KeyboardEvent) => {
    const field = (event.target as Element).closest("input, select, dialog, textarea");
    if (event.metaKey || (field && !field.closest(".xterm"))) return;
    const plain = !event.ctrlKey && [...event.key].length === 1;
    typed += plain ? event.key : (CONTROLS[event.key] ?? "");
    if (event.key === "Escape") own.abort();
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", keep, { capture: true, signal: own.signal });
  addEventListener("pointerdown", () => own.abort(), { capture: true, signal: own.signal });
  return (terminal) => {
    own.abort();
    if (terminal && typed) viewActions(terminal).type(typed);
  };
}
