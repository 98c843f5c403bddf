/** Moving the focus through a list with the arrow keys. */

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20 };

/** A `keydown` handler for the element that holds the list. Fields keep their own keys. */
export function arrowsMoveAmong(selector: string): (event: KeyboardEvent) => void {
  return (event) => {
    const target = event.target as Element;
    const step = STEPS[event.key];
    if (!step || target.closest("textarea, select")) return;
    const all = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(selector)];
    const at = all.findIndex((each) => each.contains(target));
    all[Math.max(0, Math.min(at + step, all.length - 1))]?.focus();
    event.preventDefault();
  };
}
