/** Draws a surface with WebGL when the ladder allows it, and falls back to the DOM renderer. */
import { WebglAddon } from "@xterm/addon-webgl";
import type { Surface } from "./surface";

// The DOM renderer paints first, because it starts faster. During a flood, surfaces are replaced
// sooner than this, so no WebGL contexts are made for them.
const ATTACH_AFTER_MS = 400;
const RETRY_AFTER_LOSS_MS = 3000;
const MAX_LOSSES = 3;
const SOFTWARE_RENDERER = /swiftshader|llvmpipe|softpipe|software|basic render/i;

let gpu: boolean | undefined;

/** False if WebGL is missing or runs in software, where it is slower than the DOM renderer. */
function hasGpu(): boolean {
  if (gpu !== undefined) return gpu;
  const canvas = document.createElement("canvas");
  const gl = canvas.getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  const name = info ? String(gl?.getParameter(info.UNMASKED_RENDERER_WEBGL)) : "";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return (gpu = !!gl && !SOFTWARE_RENDERER.test(name));
}

/** Starts drawing with WebGL shortly. Returns a function that stops, and frees the context. */
export function drawWithWebgl(
  { xterm, element }: Surface,
  onlyWithGpu: boolean,
  report: (drawing: boolean) => void,
): () => void {
  let addon: WebglAddon | null = null;
  let losses = 0;
  let timer = window.setTimeout(attach, ATTACH_AFTER_MS);

  function attach(): void {
    if (onlyWithGpu && !hasGpu()) return;
    try {
      addon = new WebglAddon();
      xterm.loadAddon(addon);
      report(true);
    } catch {
      detach();
    }
  }

  function detach(): void {
    addon?.dispose();
    addon = null;
    report(false);
  }

  // Handle a lost context before the addon does: it would stay blank for three seconds, waiting.
  function lost(event: Event): void {
    event.stopPropagation();
    detach();
    if (++losses < MAX_LOSSES) timer = window.setTimeout(attach, RETRY_AFTER_LOSS_MS);
  }

  element.addEventListener("webglcontextlost", lost, true);
  return () => {
    element.removeEventListener("webglcontextlost", lost, true);
    clearTimeout(timer);
    detach();
  };
}
