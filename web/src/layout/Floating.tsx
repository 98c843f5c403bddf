/** The terminal that floats over every tab. */
import { Minus } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { Pane } from "../panes/Pane";
import { WithSubPanel } from "../panes/SubPanel";
import type { LayoutFloat } from "../protocol/generated";
import { shortcutText } from "../shortcuts/keys";
import { IconButton, useSize } from "../ui";
import { hideFloat } from "../workspace/layout/arrange";
import { clampToArea, type Box } from "../workspace/layout/geometry";
import { changeFloat } from "../workspace/layout/policy";
import { editLayout } from "../workspace/layout/store";
import { activeId, dockedId } from "../workspace/navigation";
import { moveHandle, ResizeHandles } from "./ResizeHandles";
import { boxStyle } from "./Splits";

export function Floating({ floating }: { floating: LayoutFloat }) {
  const ref = useRef<HTMLDivElement>(null);
  const area = useSize(ref);
  const [draft, setDraft] = useState<Box | null>(null);
  const scaled = ({ x, y, width, height }: Box, across: number, down: number) => {
    return { x: x * across, y: y * down, width: width * across, height: height * down };
  };
  const toFractions = (box: Box) => clampToArea(scaled(box, 1 / area.width, 1 / area.height));
  const movable = {
    box: scaled(draft ?? floating, area.width, area.height),
    onMove: (box: Box) => setDraft(toFractions(box)),
    onDone(box: Box) {
      editLayout((last) => changeFloat(last, toFractions(box)));
      setDraft(null);
    },
  };
  const hide = (
    <IconButton
      icon={Minus}
      label="Hide"
      hint={shortcutText("panel.floating")}
      onClick={hideFloat}
    />
  );
  return (
    <div ref={ref} class="floating-area">
      {area.width > 0 && (
        <div
          class="floating window"
          role="group"
          aria-label="Floating terminal"
          style={boxStyle(movable.box)}
        >
          <WithSubPanel id={floating.terminal} tab="floating">
            <Pane
              id={floating.terminal}
              tab="floating"
              floating
              handle={moveHandle(movable)}
              buttons={hide}
            />
          </WithSubPanel>
          <ResizeHandles movable={movable} active={activeId.value !== dockedId.value} />
        </div>
      )}
    </div>
  );
}
