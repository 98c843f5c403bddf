/** The frame on a large screen: the sidebar, the tabs or the canvas, and the right panel. */
import { ChevronDown } from "lucide-preact";
import { useRef } from "preact/hooks";
import { Canvas } from "../canvas/Canvas";
import { Floating } from "../layout/Floating";
import "../layout/layout.css";
import { Splits } from "../layout/Splits";
import { StripEnd, TabStrip } from "../layout/TabStrip";
import { newMenu } from "../operations/newMenu";
import { RightPanel } from "../panes/RightPanel";
import { Sidebar } from "../sidebar/Sidebar";
import { IconButton, Splitter, useSize } from "../ui";
import { ActionButton } from "../widgets/ActionButton";
import { layout } from "../workspace/layout/store";
import {
  activeTerminal,
  currentPage,
  currentTab,
  sidebarOpen,
  viewMode,
} from "../workspace/navigation";
import { persistedSignal } from "../workspace/signals";
import { Banners } from "./Banners";
import { PageView, Welcome } from "./screens";

const sidebarWidth = persistedSignal("sidebar-width", 272);

export function Desktop() {
  const resize = (width: number) => (sidebarWidth.value = width);
  return (
    <div class="desktop">
      {sidebarOpen.value && (
        <nav class="side" aria-label="Sidebar" style={{ width: `${sidebarWidth.value}px` }}>
          <Sidebar />
          <Splitter
            label="Sidebar size"
            orientation="vertical"
            value={sidebarWidth.value}
            min={200}
            max={520}
            onMove={resize}
            onDone={resize}
          />
        </nav>
      )}
      <main class="fill">
        <h1 class="visually-hidden">Moorage</h1>
        <Banners />
        {currentPage.value ? <PageView {...currentPage.value} /> : <Terminals />}
      </main>
    </div>
  );
}

function Toolbar() {
  return (
    <div class="bar" data-area="tabs">
      <ActionButton id="sidebar.toggle" />
      {viewMode.value === "tabs" && <TabStrip />}
      <ActionButton id="terminal.new" />
      <IconButton
        icon={ChevronDown}
        label="Start something else"
        aria-haspopup="menu"
        onClick={newMenu}
      />
      <StripEnd />
      <ActionButton id="pane.split_right" />
      <ActionButton id="panel.floating" pressed={!!layout.value.floating?.open} />
      <ActionButton id="canvas.toggle" pressed={viewMode.value === "canvas"} />
      <ActionButton id="panel.right" pressed={!!activeTerminal.value?.right_panel?.open} />
    </div>
  );
}

function Tabs() {
  const tab = currentTab.value;
  const { floating } = layout.value;
  return (
    <>
      {tab ? <Splits tab={tab} /> : <Welcome />}
      {floating?.open && <Floating floating={floating} />}
    </>
  );
}

function Terminals() {
  const ref = useRef<HTMLDivElement>(null);
  const { width } = useSize(ref);
  return (
    <>
      <Toolbar />
      <div ref={ref} class="stage">
        <div class="fill" data-area="terminals">
          {width > 0 &&
            (viewMode.value === "canvas" && activeTerminal.value ? <Canvas /> : <Tabs />)}
        </div>
        <RightPanel terminal={activeTerminal.value} room={width} />
      </div>
    </>
  );
}
