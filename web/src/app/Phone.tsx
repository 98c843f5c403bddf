/** The frame on a phone: one thing at a time, chosen by the tabs at the bottom. */
import { signal } from "@preact/signals";
import { List, Plus, SquareTerminal } from "lucide-preact";
import {
  chooseOnPhone,
  Conversation,
  openScreen,
  phoneShowsConversation,
} from "../features/conversation";
import { newMenu } from "../operations/newMenu";
import { Pane } from "../panes/Pane";
import { PaneHeader } from "../panes/PaneHeader";
import { RightPanel } from "../panes/RightPanel";
import { Sidebar } from "../sidebar/Sidebar";
import { ErrorBoundary, IconButton } from "../ui";
import { ActionButton } from "../widgets/ActionButton";
import { activeTerminal, currentPage, phoneTab } from "../workspace/navigation";
import { phonePanel } from "../workspace/panels";
import { phoneTabs, type PhoneTab } from "../workspace/registry";
import { Banners } from "./Banners";
import { KeyBar } from "./KeyBar";
import "./phone.css";
import { PageView, Welcome } from "./screens";

/** A viewport that shrinks by more than this has an on-screen keyboard. Browser bars take less. */
const KEYBOARD_PIXELS = 150;

// iOS draws its keyboard over the page instead of shrinking it, which would hide the key bar. While
// the keyboard is up, this holds the height that remains visible.
const visibleHeight = signal<number | null>(null);
visualViewport?.addEventListener("resize", () => {
  const { height, scale } = visualViewport!;
  visibleHeight.value = scale === 1 && innerHeight - height > KEYBOARD_PIXELS ? height : null;
  if (visibleHeight.value) scrollTo(0, 0);
});

const BUILT_IN_TABS: PhoneTab[] = [
  { id: "list", title: "Workspace", icon: List, component: Workspace },
  { id: "terminal", title: "Terminal", icon: SquareTerminal, component: OneTerminal },
];

function Workspace() {
  return (
    <>
      <div class="bar page-bar">
        <h2 class="grow">Workspace</h2>
        <ActionButton id="palette.open" />
        <IconButton icon={Plus} label="Start something" aria-haspopup="menu" onClick={newMenu} />
      </div>
      <Sidebar />
    </>
  );
}

function OneTerminal() {
  const terminal = activeTerminal.value;
  if (!terminal) return <Welcome />;
  if (phonePanel.value === terminal.id && terminal.right_panel?.open) {
    return <RightPanel terminal={terminal} room={0} />;
  }
  const { id } = terminal;
  const panel = <ActionButton id="panel.right" />;
  if (phoneShowsConversation(terminal)) {
    const toScreen = (
      <IconButton icon={SquareTerminal} label="Show the terminal" onClick={() => openScreen(id)} />
    );
    return (
      <div class="pane" data-active>
        <PaneHeader terminal={terminal} buttons={[toScreen, panel]} />
        <Conversation terminal={terminal} />
      </div>
    );
  }
  // A terminal that is in use stays on screen when an agent starts in it.
  return (
    <div class="fill" onPointerDownCapture={() => chooseOnPhone(id, "screen")}>
      <Pane id={id} tab={id} buttons={panel} />
      <KeyBar terminal={id} />
    </div>
  );
}

export function Phone() {
  const tabs = [...BUILT_IN_TABS, ...phoneTabs.all.value];
  const shown = tabs.find(({ id }) => id === phoneTab.value) ?? tabs[0]!;
  const height = visibleHeight.value ? `${visibleHeight.value}px` : undefined;
  return (
    <div class="phone" style={{ height }}>
      <main class="fill">
        <h1 class="visually-hidden">Moorage</h1>
        <Banners />
        <ErrorBoundary key={shown.id}>
          {currentPage.value ? <PageView {...currentPage.value} /> : <shown.component />}
        </ErrorBoundary>
      </main>
      <nav class="phone-tabs" aria-label="Screens">
        {tabs.map(({ id, title, icon: Icon, count }) => (
          <button
            key={id}
            type="button"
            aria-current={id === shown.id && !currentPage.value}
            onClick={() => ((phoneTab.value = id), (currentPage.value = null))}
          >
            <span class="phone-tab-icon">
              <Icon size={19} />
              {!!count?.() && <span class="icon-button-count">{count()}</span>}
            </span>
            {title}
          </button>
        ))}
      </nav>
    </div>
  );
}
