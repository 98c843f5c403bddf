/** A row of `role="tab"` elements, between which the arrow keys move. */
import type { HTMLAttributes } from "preact";

type Props = Omit<HTMLAttributes<HTMLDivElement>, "class"> & { label: string; class?: string };

/** Give the selected tab `tabIndex` 0 and the others -1. Enter or Space clicks the focused one. */
export function TabList({ label, ...rest }: Props) {
  const onKeyDown = (event: KeyboardEvent) => {
    const tabs = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("[role=tab]")];
    const at = tabs.indexOf(event.target as HTMLElement);
    const next = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 };
    if (Object.hasOwn(next, event.key)) tabs.at(next[event.key as keyof typeof next])?.focus();
    else if (event.key === "Enter" || event.key === " ") tabs[at]?.click();
    else return;
    event.preventDefault();
  };
  return <div class="tab-list" role="tablist" aria-label={label} onKeyDown={onKeyDown} {...rest} />;
}
