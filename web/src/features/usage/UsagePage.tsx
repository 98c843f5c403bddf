/** Totals, limit windows, a chart of days, and a table by agent, terminal, task or project. */
import { ChartColumn } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { call } from "../../link";
import type { Usage } from "../../protocol/generated";
import { Banner, Empty, ErrorState, Loading, TabList, useAsync } from "../../ui";
import { openPage } from "../../workspace/navigation";
import { DayChart } from "./DayChart";
import { Limits } from "./Limits";
import { compactCount, costText } from "./policy";
import { UsageTable, type Grouping } from "./UsageTable";
import "./usage.css";

const REFRESH_MS = 10_000;
const PERIODS = { "1": "Today", "7": "7 days", "30": "30 days", "90": "90 days" };
const GROUPINGS: Record<Grouping, string> = {
  terminals: "Terminals",
  tasks: "Tasks",
  projects: "Projects",
  agents: "Agents",
  days: "Days",
};

export function UsagePage({ params }: { params: Record<string, string> }) {
  const days = keyOf(PERIODS, params.days) ?? "7";
  const by = keyOf(GROUPINGS, params.by) ?? "terminals";
  const { value, error, loading, reload } = useAsync(
    async () => ({ usage: await call("usage", { days: Number(days) }), days: Number(days) }),
    [days],
  );
  useEffect(() => {
    if (loading) return;
    const timer = setInterval(() => document.hidden || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [loading, reload]);
  if (error) return <ErrorState title="Usage could not be read" error={error} retry={reload} />;
  if (!value) return <Loading />;
  const { usage } = value;
  return (
    <div class="usage" role="region" aria-label="What agents have used" tabIndex={0}>
      <div class="usage-column">
        <Tabs label="Period" all={PERIODS} chosen={days} on={(days) => show({ days, by })} />
        {usage.problems.map((problem) => (
          <Banner key={problem}>{problem}</Banner>
        ))}
        {usage.days.length === 0 ? (
          <Empty icon={ChartColumn} title="No tokens were used in this time">
            They show here once an agent has taken a turn.
          </Empty>
        ) : (
          <>
            <Totals usage={usage} />
            {usage.limits.length > 0 && <Limits limits={usage.limits} />}
            {value.days > 1 && (
              <DayChart days={usage.days} today={usage.today} count={value.days} />
            )}
            <section>
              <Tabs label="Group by" all={GROUPINGS} chosen={by} on={(by) => show({ days, by })} />
              <UsageTable key={by} by={by} groups={usage[by]} />
            </section>
          </>
        )}
      </div>
    </div>
  );
}

const show = (params: { days: string; by: Grouping }) => openPage("usage", params);

function keyOf<Key extends string>(table: Record<Key, string>, key?: string): Key | undefined {
  return key !== undefined && Object.hasOwn(table, key) ? (key as Key) : undefined;
}

function Tabs<Key extends string>(props: {
  label: string;
  all: Record<Key, string>;
  chosen: Key;
  on: (key: Key) => void;
}) {
  return (
    <TabList label={props.label} class="usage-tabs">
      {(Object.keys(props.all) as Key[]).map((key) => (
        <button
          key={key}
          type="button"
          role="tab"
          aria-selected={key === props.chosen}
          tabIndex={key === props.chosen ? 0 : -1}
          onClick={() => props.on(key)}
        >
          {props.all[key]}
        </button>
      ))}
    </TabList>
  );
}

function Totals({ usage: { total, agents } }: { usage: Usage }) {
  const cached = Math.round((100 * total.cached_tokens) / (total.input_tokens || 1));
  const unpriced = agents.filter((agent) => agent.cost === null).map((agent) => agent.name);
  const lacking = unpriced.length > 0 ? unpriced.join(", ") : "some conversations";
  return (
    <dl class="usage-cards">
      <Total name="Tokens in" count={total.input_tokens} note={`${cached}% from the cache`} />
      <Total name="Tokens out" count={total.output_tokens} />
      {total.cost !== null && (
        <div>
          <dt>Cost</dt>
          <dd class="usage-figure">{costText(total)}</dd>
          <dd class="muted">
            {total.cost_is_partial ? `Not reported by ${lacking}` : "As the agents report it"}
          </dd>
        </div>
      )}
    </dl>
  );
}

function Total({ name, count, note }: { name: string; count: number; note?: string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd class="usage-figure" title={count.toLocaleString("en")}>
        {compactCount(count)}
      </dd>
      {note && <dd class="muted">{note}</dd>}
    </div>
  );
}
