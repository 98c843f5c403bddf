/** The canvas's actions. */
import { LayoutDashboard, LayoutGrid, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import { focusTerminal } from "../terminal";
import { isPhone } from "../workspace/device";
import { DIRECTIONS, neighbour } from "../workspace/layout/geometry";
import { activate, activeId, focusActive, mode, openTerminal, page } from "../workspace/navigation";
import { registerAction, type Action } from "../workspace/registry";
import { camera, fitAll, previewing, showTile, tidyAll, tiles, zoomTo } from "./state";

const ZOOM_STEP = 1.25;

function register(action: Action): void {
  const when = () => mode.value === "canvas" && !isPhone.value && !page.value && !!activeId.value;
  registerAction({ keywords: "canvas", ...action, when });
}

export function installCanvasActions(): void {
  registerAction({
    id: "canvas.toggle",
    title: "Canvas",
    icon: LayoutDashboard,
    shortcut: "Leader C",
    keywords: "toggle overview tiles tabs",
    when: () => !isPhone.value && !!activeId.value,
    run() {
      mode.value = mode.value === "canvas" && !page.value ? "tabs" : "canvas";
      page.value = null;
      if (mode.value === "tabs") focusActive();
      else if (!previewing.value) focusTerminal(activeId.value!);
    },
  });

  register({
    id: "canvas.zoom_in",
    title: "Zoom in",
    icon: ZoomIn,
    shortcut: "Leader =",
    family: "Zoom in, out",
    repeats: true,
    run: () => zoomTo(camera.value.zoom * ZOOM_STEP),
  });
  register({
    id: "canvas.zoom_out",
    title: "Zoom out",
    icon: ZoomOut,
    shortcut: "Leader -",
    family: "Zoom in, out",
    repeats: true,
    run: () => zoomTo(camera.value.zoom / ZOOM_STEP),
  });
  register({
    id: "canvas.actual_size",
    title: "Actual size",
    shortcut: "Leader 1",
    run: () => zoomTo(1),
  });
  register({
    id: "canvas.fit",
    title: "Show all tiles",
    icon: Scan,
    shortcut: "Leader 0",
    run: fitAll,
  });
  register({
    id: "canvas.tidy",
    title: "Tidy tiles",
    icon: LayoutGrid,
    shortcut: "Leader G",
    run: tidyAll,
  });

  for (const { side, key, word } of DIRECTIONS) {
    register({
      id: `canvas.focus_${word}`,
      title: `Focus tile ${word}`,
      shortcut: `Leader ${key}`,
      family: "Tile beside",
      run() {
        const from = tiles.value.get(activeId.value!);
        const all = [...tiles.value].map(([id, box]) => ({ id, box }));
        const next = from && neighbour(from, all, side);
        if (!next) return;
        if (!previewing.value) return openTerminal(next.id);
        activate(next.id);
        showTile(next.id, false);
      },
    });
  }
}
