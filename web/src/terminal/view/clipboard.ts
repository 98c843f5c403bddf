/** Handles copy, paste, dropped files, and a program's writes to the clipboard (OSC 52). */
import { messageOf, terminal } from "../../link";
import { hooks } from "../hooks";
import { appearanceOf } from "../appearance";
import type { Surface } from "./surface";
import type { TerminalView } from "./view";

const CLIPBOARD_OSC = 52;

export function bindClipboard(view: TerminalView, surface: Surface): void {
  const take = (event: Event, data: DataTransfer | null): void => {
    const [target, text] = [terminal(view.id).peek(), data?.getData("text/plain")];
    const files = [...(data?.files ?? [])];
    if (!text && files.length === 0) return;
    event.preventDefault();
    event.stopPropagation();
    // Office programs copy a picture of the text along with the text. Paste only the text.
    const pictureOfText = event.type === "paste" && !!text && data!.types.includes("text/html");
    if (files.length > 0 && !pictureOfText && hooks.files && target) hooks.files(target, files);
    else if (text) view.paste(text);
  };
  surface.intercept("paste", (event) => {
    event.stopPropagation();
    take(event, event.clipboardData);
  });
  surface.intercept("dragover", (event) => hasFiles(event) && event.preventDefault());
  surface.intercept("drop", (event) => hasFiles(event) && take(event, event.dataTransfer));
  surface.intercept("mouseup", () => {
    if (appearanceOf(terminal(view.id).peek()).copyOnSelect) copySelection(view);
  });
  surface.xterm.parser.registerOscHandler(CLIPBOARD_OSC, (request) => {
    const text = decodeClipboardWrite(request);
    if (text && view.focused.peek() && view.surface === surface) {
      void copyText(view, text, "The program copied to the clipboard");
    }
    return true;
  });
}

export function copySelection(view: TerminalView): void {
  const text = view.surface.xterm.getSelection();
  if (text) void copyText(view, text);
}

export async function pasteFromClipboard(view: TerminalView): Promise<void> {
  try {
    view.paste(await navigator.clipboard.readText());
  } catch {
    view.showNotice(
      "The browser does not let this page read the clipboard. Paste by keyboard.",
      "warn",
    );
  }
}

async function copyText(view: TerminalView, text: string, success?: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    if (success) view.showNotice(success);
  } catch (error) {
    view.showNotice(`Not copied: ${messageOf(error)}`, "warn");
  }
}

/**
 * The text that an OSC 52 writes. Null if it is malformed or asks to read, which is never allowed.
 */
function decodeClipboardWrite(request: string): string | null {
  try {
    const bytes = atob(request.slice(request.indexOf(";") + 1));
    return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
  } catch {
    return null;
  }
}

function hasFiles(event: DragEvent): boolean {
  return event.dataTransfer?.types.includes("Files") ?? false;
}
