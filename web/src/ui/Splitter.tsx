/** The line between two areas, moved by the pointer or the arrow keys. */
import { trackDrag } from "./hooks";

const KEY_STEP_PIXELS = 24;

interface Props {
  label: string;
  /** The direction of the line itself: a vertical one separates left from right. */
  orientation: "vertical" | "horizontal";
  /** The size in pixels of the area that it controls. */
  value: number;
  min: number;
  max: number;
  /** True if that area is to the right of the line, or below it. */
  after?: boolean;
  onMove: (value: number) => void;
  onDone: (value: number) => void;
}

export function Splitter({ label, orientation, value, min, max, after, onMove, onDone }: Props) {
  const shifted = (by: number) =>
    Math.round(Math.max(min, Math.min(max, value + (after ? -by : by))));
  const [back, forward] =
    orientation === "vertical" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={Math.round(value)}
      aria-valuemin={min}
      aria-valuemax={Math.round(max)}
      onMouseDown={(event) => event.preventDefault()}
      onPointerDown={(event) => {
        let last = value;
        trackDrag(
          event,
          (dx, dy) => onMove((last = shifted(orientation === "vertical" ? dx : dy))),
          (moved) => moved && onDone(last),
        );
      }}
      onKeyDown={(event) => {
        if (event.key === back) onDone(shifted(-KEY_STEP_PIXELS));
        if (event.key === forward) onDone(shifted(KEY_STEP_PIXELS));
      }}
    />
  );
}
