/** Agents' conversations beside their terminals, and the drawing of a reply for other features. */
import { MessagesSquare } from "lucide-preact";
import type { Terminal } from "../../protocol/generated";
import { shortcutText } from "../../shortcuts/keys";
import { IconButton } from "../../ui";
import { isPhone } from "../../workspace/device";
import { activeTerminal, openTerminal } from "../../workspace/navigation";
import { changeRightPanel } from "../../workspace/panels";
import { registerAction, registerRightPanelTab, registerSlot } from "../../workspace/registry";
import { Conversation } from "./Conversation";
import {
  hasConversation,
  openConversation,
  openScreen,
  PANEL_TAB,
  shownConversation,
} from "./showing";

export { Conversation };
export { MessageRow } from "./rowViews";
export { FoldedReply, FROM_SCREEN, ReplyText } from "./ReplyText";
export {
  chooseOnPhone,
  openConversation,
  openScreen,
  phoneShowsConversation,
  shownConversation,
} from "./showing";

const view = { title: "Conversation", icon: MessagesSquare };

function toggle({ id }: Terminal): void {
  if (shownConversation.peek() !== id) openConversation(id);
  else if (isPhone.value) openScreen(id);
  else {
    void changeRightPanel(id, { open: false });
    openTerminal(id);
  }
}

function HeaderButton({ terminal }: { terminal: Terminal }) {
  const shown = shownConversation.value === terminal.id;
  // A phone has a button for the terminal in this one's place.
  if (!hasConversation(terminal) || (shown && isPhone.value)) return null;
  return (
    <IconButton
      icon={view.icon}
      label={view.title}
      hint={shortcutText("panel.conversation")}
      pressed={shown}
      onClick={() => toggle(terminal)}
    />
  );
}

export function installConversation(): void {
  registerRightPanelTab({ ...view, id: PANEL_TAB, order: 15, component: Conversation });
  registerSlot("pane-header", { id: "conversation", order: 90, component: HeaderButton });
  registerAction({
    ...view,
    id: "panel.conversation",
    shortcut: "Leader Shift+C",
    keywords: "transcript chat messages reply prompt right panel",
    when: () => !!activeTerminal.value,
    run: () => toggle(activeTerminal.value!),
  });
}
