/** A meter for each limit window that an agent has reported. */
import type { AgentLimits, LimitWindow } from "../../protocol/generated";
import { now, shortDuration } from "../../ui";
import { windowName } from "./policy";

const WARN_PERCENT = 75;
const DANGER_PERCENT = 90;

export function Limits({ limits }: { limits: AgentLimits[] }) {
  return (
    <section aria-label="Limits" class="usage-cards">
      {limits.map(({ agent, location, at, windows }) => {
        const name = location === "local" ? agent : `${agent} on ${location}`;
        const age = shortDuration(now.value - at);
        return (
          <div key={name} class="usage-limit">
            <div class="row">
              <strong class="grow truncate">{name}</strong>
              {age !== "now" && <span class="muted">as of {age} ago</span>}
            </div>
            {windows.map((each) => (
              <Meter key={each.minutes} agent={name} limit={each} />
            ))}
          </div>
        );
      })}
    </section>
  );
}

function Meter({ agent, limit }: { agent: string; limit: LimitWindow }) {
  const used = Math.round(limit.used_percent);
  const name = windowName(limit.minutes);
  const level = used >= DANGER_PERCENT ? "danger" : used >= WARN_PERCENT ? "warn" : "fine";
  return (
    <div>
      <div class="row">
        <span class="grow">{name}</span>
        {limit.resets_at !== null && <span class="muted">resets {resetTime(limit.resets_at)}</span>}
        <span>{used}%</span>
      </div>
      <div
        class="usage-meter"
        role="meter"
        aria-label={`${name} of ${agent}`}
        aria-valuenow={Math.min(used, 100)}
        data-level={level}
      >
        <div style={{ width: `${Math.min(used, 100)}%` }} />
      </div>
    </div>
  );
}

function resetTime(at: number): string {
  const date = new Date(at * 1000);
  const weekday = date.toDateString() === new Date().toDateString() ? undefined : "short";
  return date.toLocaleString([], { weekday, hour: "numeric", minute: "2-digit" });
}
