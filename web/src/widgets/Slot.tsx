/** Draws the components that features have registered for one slot. */
import type { ComponentType } from "preact";
import { ErrorBoundary } from "../ui";
import { slots, type SlotName, type SlotProps } from "../workspace/registry";

export function Slot<Name extends SlotName>({ name, ...props }: { name: Name } & SlotProps[Name]) {
  return slots[name].all.value.map((item) => {
    const Item = item.component as ComponentType<object>;
    return (
      <ErrorBoundary key={item.id}>
        <Item {...props} />
      </ErrorBoundary>
    );
  });
}
