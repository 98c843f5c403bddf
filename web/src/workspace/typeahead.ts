/** Buffers what is typed or pasted while a terminal starts, so that no other terminal gets it. */
import { viewActions } from "../terminal";
import { isAltGrText, latinKey } from "../ui/keyNames";

const CONTROLS: Record<string, string> = { Enter: "\r", Backspace: "\x7f", Tab: "\t" };

let activeBuffer = new AbortController();

function isForField({ target }: Event): boolean {
  const field = (target as Element).closest("input, select, dialog, textarea");
  return !!field && !field.closest(".xterm");
}

function isPasteKey(event: KeyboardEvent): boolean {
  return event.shiftKey && (event.key === "Insert" || (event.ctrlKey && latinKey(event) === "V"));
}

/**
 * Starts buffering input, until Escape, a click or a call of the returned function. That function
 * gives the buffered input to a terminal.
 */
export function bufferTyping(): (terminal: string | null) => void {
  activeBuffer.abort();
  const own = (activeBuffer = new AbortController());
  const buffered: { how: "type" | "pasteText"; text: string }[] = [];
  const keep = (event: Event, how: "type" | "pasteText", text = "") => {
    if (text) buffered.push({ how, text });
    event.preventDefault();
    event.stopPropagation();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.metaKey || isForField(event) || isPasteKey(event)) return;
    const plain = (!event.ctrlKey || isAltGrText(event)) && [...event.key].length === 1;
    keep(event, "type", plain ? event.key : CONTROLS[event.key]);
    if (event.key === "Escape") own.abort();
  };
  const onPaste = (event: ClipboardEvent) => {
    if (!isForField(event)) keep(event, "pasteText", event.clipboardData?.getData("text/plain"));
  };
  const options = { capture: true, signal: own.signal };
  addEventListener("keydown", onKeyDown, options);
  addEventListener("paste", onPaste, options);
  addEventListener("pointerdown", () => own.abort(), options);
  return (terminal) => {
    own.abort();
    if (terminal) for (const { how, text } of buffered) viewActions(terminal)[how](text);
  };
}
