/** Notices: the inbox, the key that goes to the next one, and the ways of telling of them. */
import { BellRing, Check, Inbox as InboxIcon } from "lucide-preact";
import { shortcutText } from "../../shortcuts/keys";
import { IconButton, toast } from "../../ui";
import { unread } from "../../workspace/derived";
import { activeTerminal, openPage, openTerminal } from "../../workspace/navigation";
import {
  registerAction,
  registerPage,
  registerPhoneTab,
  registerSettingsSection,
  registerSlot,
} from "../../workspace/registry";
import { countOnIcon, tellOnce, withdrawRead } from "./alerts";
import { CacheCountdown } from "./CacheCountdown";
import { AllowNotifications, Inbox } from "./Inbox";
import { inbox, markRead } from "./notices";
import { nextToAttend } from "./policy";
import { attend } from "./presence";

const view = { id: "inbox", title: "Inbox", icon: InboxIcon, component: Inbox };

export function installAttention(): void {
  registerPage(view);
  registerPhoneTab({ ...view, count: () => unread.value.size });
  registerSettingsSection({ id: "attention", title: "Attention", component: AllowNotifications });
  registerSlot("pane-header", { id: "cache", component: CacheCountdown });
  registerSlot("sidebar-header", {
    id: "inbox",
    order: 10,
    component: () => (
      <IconButton
        icon={InboxIcon}
        label="Inbox"
        hint={shortcutText("inbox.open")}
        count={unread.value.size}
        onClick={() => openPage("inbox")}
      />
    ),
  });

  registerAction({
    id: "inbox.open",
    title: "Inbox",
    icon: InboxIcon,
    shortcut: "Leader I",
    keywords: "notices questions attention",
    run: () => openPage("inbox"),
  });
  registerAction({
    id: "inbox.next",
    title: "Go to who needs you",
    icon: BellRing,
    shortcut: "Leader A",
    keywords: "next waiting attention unread",
    run() {
      const next = nextToAttend(inbox.value, activeTerminal.value?.id ?? null);
      if (next) openTerminal(next.terminal);
      else toast("Nobody needs you", { seconds: 2 });
    },
  });
  registerAction({
    id: "inbox.read_all",
    title: "Mark all notices read",
    icon: Check,
    when: () => unread.value.size > 0,
    run: () => markRead(),
  });

  attend(tellOnce);
  withdrawRead();
  countOnIcon();
}
