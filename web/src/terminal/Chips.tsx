/** The small signs over a pane: what has the mouse or the keys, and why input went nowhere. */
import { ArrowDown, Mouse, Scaling } from "lucide-preact";
import { whyUnreachable } from "./reach";
import type { View } from "./view/view";

const MOUSE_HELP = "The program has the mouse. Hold Shift to select and scroll.";

export function Chips({ view }: { view: View }) {
  const { mouseTaken, scrolledUp, size } = view.stage.shown.value;
  const notice = view.notice.value;
  const fit = (): void => {
    view.turnTo();
    view.focus();
  };
  const toBottom = (): void => {
    view.history.scroll("bottom");
    view.focus();
  };
  const trouble = view.stage.ready.value
    ? null
    : (whyUnreachable(view.id) ?? view.tether.failure.value);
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
        {view.hint.value && <span class="terminal-chip">{view.hint.value}</span>}
        {scrolledUp.value && !view.copyMode.active.value && (
          <button type="button" class="terminal-chip" onClick={toBottom}>
            <ArrowDown size={12} /> Latest
          </button>
        )}
        {view.frame.scale.value < 1 && view.frame.placement.value === "tab" && (
          <button type="button" class="terminal-chip" title="Fit it to this pane" onClick={fit}>
            <Scaling size={12} /> {size.value.cols}×{size.value.rows}
          </button>
        )}
      </div>
      {mouseTaken.value && (
        <span class="terminal-mouse" role="img" aria-label={MOUSE_HELP} title={MOUSE_HELP}>
          <Mouse size={12} />
        </span>
      )}
    </>
  );
}
