/** Opens a terminal's conversation or its screen, and tracks which conversations are on screen. */
import { signal } from "@preact/signals";
import type { FoundMessage, Terminal } from "../../protocol/generated";
import { isPhone } from "../../workspace/device";
import { openTerminal } from "../../workspace/navigation";
import { openRightPanel, phonePanel } from "../../workspace/panels";

export const PANEL_TAB = "conversation";
const MAX_CHOICES = 200;

/** The terminal whose conversation is on screen. Only one is at a time. */
export const shownConversation = signal<string | null>(null);
/** Set when the user opens a conversation, perhaps at a search hit. The view takes it. */
export const openRequest = signal<{ terminal: string; hit?: FoundMessage } | null>(null);

const phoneChoices = signal<ReadonlyMap<string, "conversation" | "screen">>(new Map());

export const hasConversation = ({ agent, conversation }: Terminal) => !!(agent ?? conversation);

/** Unless the user chose, a phone shows the conversation of an agent that runs or sleeps. */
export function phoneShowsConversation({ id, agent, state, conversation }: Terminal): boolean {
  const chosen = phoneChoices.value.get(id);
  if (chosen) return chosen === "conversation";
  const present = state === "sleeping" || (!!agent && agent.state !== "exited");
  return present && !!conversation?.readable;
}

export function chooseOnPhone(id: string, choice: "conversation" | "screen"): void {
  if (phoneChoices.peek().get(id) === choice) return;
  phoneChoices.value = new Map([...phoneChoices.peek(), [id, choice] as const].slice(-MAX_CHOICES));
}

export function openConversation(terminal: string, hit?: FoundMessage): void {
  openRequest.value = { terminal, hit };
  if (isPhone.value) {
    chooseOnPhone(terminal, "conversation");
    phonePanel.value = null;
  } else void openRightPanel(terminal, { tab: PANEL_TAB });
  openTerminal(terminal, { focus: false });
}

/** Like `openTerminal`, but a phone too shows the terminal itself. */
export function openScreen(terminal: string): void {
  chooseOnPhone(terminal, "screen");
  phonePanel.value = null;
  openTerminal(terminal);
}
