/** The small labels over a pane: notices, copy mode, a link's target, and who has the mouse. */
import { ArrowDown, Mouse, Scaling } from "lucide-preact";
import { whyUnreachable } from "./reachability";
import type { TerminalView } from "./view/view";

const MOUSE_HELP = "The program has the mouse. Hold Shift to select and scroll.";

export function Chips({ view }: { view: TerminalView }) {
  const { mouseTracking, scrolledUp, size } = view.surfaces.shown.value;
  const notice = view.notice.value;
  const fit = (): void => {
    view.claimSize();
    view.focus();
  };
  const toBottom = (): void => {
    view.history.scroll("bottom");
    view.focus();
  };
  const trouble = view.surfaces.ready.value
    ? null
    : (whyUnreachable(view.id) ?? view.stream.failure.value);
  return (
    <>
      {trouble && <p class="terminal-trouble">{trouble}. The screen shows once it is back.</p>}
      <div class="terminal-chips">
        <span role="status" class="terminal-status">
          {notice && <span class={`terminal-chip ${notice.tone}`}>{notice.text}</span>}
          {view.copyMode.active.value && (
            <span class="terminal-chip">
              Copy mode: arrows move, v selects, y copies, Esc leaves
            </span>
          )}
        </span>
        {view.linkHint.value && <span class="terminal-chip">{view.linkHint.value}</span>}
        {scrolledUp.value && !view.copyMode.active.value && (
          <button type="button" class="terminal-chip" onClick={toBottom}>
            <ArrowDown size={12} /> Latest
          </button>
        )}
        {view.geometry.scale.value < 1 && view.geometry.placement.value === "tab" && (
          <button type="button" class="terminal-chip" title="Fit it to this pane" onClick={fit}>
            <Scaling size={12} /> {size.value.cols}×{size.value.rows}
          </button>
        )}
      </div>
      {mouseTracking.value && (
        <span class="terminal-mouse" role="img" aria-label={MOUSE_HELP} title={MOUSE_HELP}>
          <Mouse size={12} />
        </span>
      )}
    </>
  );
}
