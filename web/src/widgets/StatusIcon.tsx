/**
 * The icon for a terminal's status. Each status has its own shape, so colour is not the only cue.
 */
import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleX,
  Hourglass,
  LoaderCircle,
  MessageCircleWarning,
  Moon,
  Play,
  SquareTerminal,
} from "lucide-preact";
import type { Terminal } from "../protocol/generated";
import type { Icon } from "../ui";
import { statusOf, type StatusKind } from "../workspace/describe";
import "./widgets.css";
import "./widgets.css";

const STATUS_ICONS: Record<StatusKind, Icon> = {
  waiting: MessageCircleWarning,
  limited: Hourglass,
  working: LoaderCircle,
  idle: Circle,
  unknown: CircleDashed,
  running: Play,
  shell: SquareTerminal,
  done: CircleCheck,
  failed: CircleX,
  sleeping: Moon,
};

export function StatusIcon({ terminal }: { terminal: Terminal }) {
  const { kind, text } = statusOf(terminal);
  const Icon = STATUS_ICONS[kind];
  return (
    <span class="status-icon" data-status={kind} title={text}>
      <Icon size={14} />
    </span>
  );
}
