/** Draws what features have registered for one place in the app. */
import type { ComponentType } from "preact";
import type { Terminal } from "../protocol/generated";
import { Boundary } from "../ui";
import { slots, type SlotName } from "../workspace/registry";

export function Slot({ name, terminal }: { name: SlotName; terminal?: Terminal }) {
  return slots[name].all.value.map((item) => {
    const Item = item.component as ComponentType<{ terminal?: Terminal }>;
    return (
      <Boundary key={item.id}>
        <Item terminal={terminal} />
      </Boundary>
    );
  });
}
