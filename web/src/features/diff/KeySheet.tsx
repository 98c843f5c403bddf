/** The list of the keys that work in a diff. */
import { KeyCaps } from "../../shortcuts/KeyCaps";
import { Dialog, showDialog } from "../../ui";
import type { DiffKey } from "./keys";

const ARROWS: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};

function labelOf({ key }: DiffKey): string {
  if (key.length > 1) return ARROWS[key] ?? key;
  return key === key.toLowerCase() ? key.toUpperCase() : `Shift+${key}`;
}

export function showKeySheet(keys: readonly DiffKey[]): Promise<void> {
  return showDialog((close) => (
    <Dialog title="Keys in the review" width={680} onClose={close}>
      <div class="diff-keys">
        {[...new Set(keys.map(({ title }) => title))].map((title) => (
          <p key={title} class="row">
            <span class="grow">{title}</span>
            <KeyCaps keys={keys.filter((key) => key.title === title).map(labelOf)} />
          </p>
        ))}
      </div>
    </Dialog>
  ));
}
