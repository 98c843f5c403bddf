/** A bar for each day's tokens. The table of days has the same figures as text. */
import type { UsageGroup } from "../../protocol/generated";
import { compactCount, costText, dayLabel, daysUntil, tokensOf } from "./policy";

export function DayChart(props: { days: UsageGroup[]; today: string; count: number }) {
  const used = new Map(props.days.map((day) => [day.name, day]));
  const names = daysUntil(props.today, props.count);
  const most = Math.max(1, ...props.days.map(tokensOf));
  return (
    <figure class="usage-chart">
      <figcaption class="row">
        <strong class="grow">Tokens by day</strong>
        <span class="muted">{compactCount(most)} on the busiest day</span>
      </figcaption>
      <div class="usage-bars" aria-hidden="true">
        {names.map((name) => {
          const day = used.get(name);
          const tokens = day ? tokensOf(day) : 0;
          const figures = [`${compactCount(tokens)} tokens`, day && costText(day)].filter(Boolean);
          return (
            <div key={name} title={`${dayLabel(name)}: ${figures.join(", ")}`}>
              {tokens > 0 && <div style={{ height: `${(100 * tokens) / most}%` }} />}
            </div>
          );
        })}
      </div>
      <div class="row muted">
        <span class="grow">{dayLabel(names[0] ?? props.today)}</span>
        <span>Today</span>
      </div>
    </figure>
  );
}
