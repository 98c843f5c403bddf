/** Draws the components that features have registered for one slot. */
import type { ComponentType } from "preact";
import type { Terminal } from "../protocol/generated";
import { ErrorBoundary } from "../ui";
import { slots, type SlotName } from "../workspace/registry";

export function Slot({ name, terminal }: { name: SlotName; terminal?: Terminal }) {
  return slots[name].all.value.map((item) => {
    const Item = item.component as ComponentType<{ terminal?: Terminal }>;
    return (
      <ErrorBoundary key={item.id}>
        <Item terminal={terminal} />
      </ErrorBoundary>
    );
  });
}
