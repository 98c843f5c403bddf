/** How counts, costs, limit windows and days are shown. */
import type { UsageGroup } from "../../protocol/generated";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const WINDOW_UNITS = [
  ["day", 1440],
  ["hour", 60],
  ["minute", 1],
] as const;

export const compactCount = (count: number): string =>
  count < 1000 ? String(count) : COMPACT.format(count);

export const tokensOf = (group: UsageGroup): number => group.input_tokens + group.output_tokens;

/** Empty if no cost is reported. A plus marks a cost that leaves out some of the tokens. */
export function costText(group: Pick<UsageGroup, "cost" | "cost_is_partial">): string {
  if (group.cost === null) return "";
  const amount = group.cost > 0 && group.cost < 0.005 ? "<$0.01" : DOLLARS.format(group.cost);
  return group.cost_is_partial ? `${amount}+` : amount;
}

export function contextText(group: Pick<UsageGroup, "context_tokens" | "context_window">): string {
  const { context_tokens: used, context_window: room } = group;
  if (!used) return "";
  return room ? `${Math.round((100 * used) / room)}% of ${compactCount(room)}` : compactCount(used);
}

export function windowName(minutes: number): string {
  const [unit, length] = WINDOW_UNITS.find(([, each]) => minutes % each === 0) ?? ["minute", 1];
  return `${minutes / length}-${unit} limit`;
}

/** The `count` days that end with `last`, oldest first. Each is `YYYY-MM-DD`. */
export function daysUntil(last: string, count: number): string[] {
  const dayBefore = (ago: number) => new Date(Date.parse(last) - ago * 86_400_000);
  return Array.from({ length: count }, (_, index) =>
    dayBefore(count - 1 - index)
      .toISOString()
      .slice(0, 10),
  );
}

export const dayLabel = (day: string): string =>
  new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
