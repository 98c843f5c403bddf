/** The actions that show the canvas, zoom it, and move between its tiles. */
import { LayoutDashboard, LayoutGrid, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import { focusTerminal } from "../terminal";
import { isPhone } from "../workspace/device";
import { DIRECTIONS, neighbour } from "../workspace/layout/geometry";
import {
  activate,
  activeId,
  currentPage,
  focusActive,
  openTerminal,
  viewMode,
} from "../workspace/navigation";
import { registerAction, type Action } from "../workspace/registry";
import { camera, fitAll, previewing, showTile, tidyAll, tiles, zoomTo } from "./state";

const ZOOM_STEP = 1.25;

function registerOnCanvas(action: Action): void {
  const when = () =>
    viewMode.value === "canvas" && !isPhone.value && !currentPage.value && !!activeId.value;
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
      viewMode.value = viewMode.value === "canvas" && !currentPage.value ? "tabs" : "canvas";
      currentPage.value = null;
      if (viewMode.value === "tabs") focusActive();
      else if (!previewing.value) focusTerminal(activeId.value!);
    },
  });

  registerOnCanvas({
    id: "canvas.zoom_in",
    title: "Zoom in",
    icon: ZoomIn,
    shortcut: "Leader =",
    family: "Zoom in, out",
    repeats: true,
    run: () => zoomTo(camera.value.zoom * ZOOM_STEP),
  });
  registerOnCanvas({
    id: "canvas.zoom_out",
    title: "Zoom out",
    icon: ZoomOut,
    shortcut: "Leader -",
    family: "Zoom in, out",
    repeats: true,
    run: () => zoomTo(camera.value.zoom / ZOOM_STEP),
  });
  registerOnCanvas({
    id: "canvas.actual_size",
    title: "Actual size",
    shortcut: "Leader 1",
    run: () => zoomTo(1),
  });
  registerOnCanvas({
    id: "canvas.fit",
    title: "Show all tiles",
    icon: Scan,
    shortcut: "Leader 0",
    run: fitAll,
  });
  registerOnCanvas({
    id: "canvas.tidy",
    title: "Tidy tiles",
    icon: LayoutGrid,
    shortcut: "Leader G",
    run: tidyAll,
  });

  for (const { side, key, word } of DIRECTIONS) {
    registerOnCanvas({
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
