/** Notices: the inbox, the shortcut to the next notice, and alerts outside the page. */
import { effect } from "@preact/signals";
import { BellRing, Check, Inbox as InboxIcon } from "lucide-preact";
import { settings } from "../../link";
import { shortcutText } from "../../shortcuts/keys";
import { clickGuardSeconds, IconButton, toast } from "../../ui";
import { unreadIds } from "../../workspace/derived";
import { activeTerminal, openPage, openTerminal } from "../../workspace/navigation";
import {
  registerAction,
  registerPage,
  registerPhoneTab,
  registerSettingsSection,
  registerSlot,
} from "../../workspace/registry";
import { alertOnce, closeReadNotifications, showCountOnIcon } from "./alerts";
import { CacheCountdown } from "./CacheCountdown";
import { AllowNotifications, Inbox } from "./Inbox";
import { inbox, markRead } from "./notices";
import { nextToAttend } from "./policy";
import { reportPresence } from "./presence";
import { OpenQuestion } from "./Reply";
import { UntriedBadge } from "./UntriedBadge";

const view = { id: "inbox", title: "Inbox", icon: InboxIcon, component: Inbox };

export function installAttention(): void {
  registerPage(view);
  registerPhoneTab({ ...view, component: () => <Inbox />, count: () => unreadIds.value.size });
  registerSettingsSection({ id: "attention", title: "Attention", component: AllowNotifications });
  registerSlot("pane-header", { id: "cache", component: CacheCountdown });
  registerSlot("conversation-footer", { id: "question", component: OpenQuestion });
  registerSlot("pane-header", { id: "untried", component: UntriedBadge });
  registerSlot("sidebar-header", {
    id: "inbox",
    order: 10,
    component: () => (
      <IconButton
        icon={InboxIcon}
        label="Inbox"
        hint={shortcutText("inbox.open")}
        count={unreadIds.value.size}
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
    when: () => unreadIds.value.size > 0,
    run: () => markRead(),
  });

  effect(() => void (clickGuardSeconds.value = settings.value.attention.click_guard_seconds));
  reportPresence(alertOnce);
  closeReadNotifications();
  showCountOnIcon();
}
