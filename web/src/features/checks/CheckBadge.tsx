/** A check's result as an icon or a badge. Each result has its own shape. */
import {
  Check,
  CircleSlash,
  FlaskConical,
  History,
  LoaderCircle,
  ShieldQuestion,
  X,
} from "lucide-preact";
import type { Icon, Tone } from "../../ui";
import {
  checkOf,
  checkStatus,
  describeCheck,
  type CheckPlace,
  type CheckStatus,
} from "../../workspace/checks";

export const CHECK_LOOKS: Record<CheckStatus, { tone: Tone; icon: Icon; label: string }> = {
  running: { tone: "accent", icon: LoaderCircle, label: "Checking" },
  passing: { tone: "ok", icon: Check, label: "Passed" },
  failing: { tone: "danger", icon: X, label: "Failed" },
  stale: { tone: "muted", icon: History, label: "Outdated" },
  untrusted: { tone: "warn", icon: ShieldQuestion, label: "Not checked" },
  stopped: { tone: "muted", icon: CircleSlash, label: "Not checked" },
};

interface Props {
  place: CheckPlace;
  /** The tree on screen, if there is one. */
  tree?: string | null;
  /** Only the icon, and no stop for the Tab key, as in a row of the sidebar. */
  compact?: boolean;
  open: (place: CheckPlace) => unknown;
}

export function CheckBadge({ place, tree, compact, open }: Props) {
  const check = checkOf(place);
  if (!check) return null;
  const status = checkStatus(check, tree);
  const { tone, icon: Icon, label } = CHECK_LOOKS[status];
  const description = describeCheck(check, status);
  const shared = {
    "data-check": status,
    "aria-label": description,
    title: description,
    onClick: (event: MouseEvent) => (event.stopPropagation(), open(place)),
  };
  return compact ? (
    <span role="img" class={`check-badge tone-${tone}`} {...shared}>
      <Icon size={13} />
    </span>
  ) : (
    <button type="button" class={`check-badge badge tone-${tone}`} {...shared}>
      {/* Beside a run's own outcome, the flask says what it is that passed or failed. */}
      {status === "running" ? <Icon size={12} /> : <FlaskConical size={12} />}
      {label}
    </button>
  );
}
