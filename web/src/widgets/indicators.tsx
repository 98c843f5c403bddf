/** The small indicators that sidebar rows, tabs and pane headers share. */
import {
  BellOff,
  Check,
  EyeOff,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  HardDrive,
  X,
} from "lucide-preact";
import type { PullRequest, Terminal } from "../protocol/generated";
import { NumberedName, type Icon } from "../ui";
import { folderLabel, homePath } from "../workspace/derived";
import { besideLabel } from "../workspace/describe";
import "./widgets.css";

const PR_ICONS = {
  open: GitPullRequest,
  draft: GitPullRequestDraft,
  merged: GitMerge,
  closed: GitPullRequestClosed,
};

export function IconIndicator({ icon: Icon, label }: { icon: Icon; label: string }) {
  return (
    <span class="sign" role="img" aria-label={label} title={label}>
      <Icon size={13} />
    </span>
  );
}

/** A terminal's folder and, as far as there is room, what its label leaves out. */
export function FolderAndIntent({
  terminal,
  class: extra = "",
}: {
  terminal: Terminal;
  class?: string;
}) {
  const { location, cwd } = terminal;
  const note = besideLabel(terminal);
  return (
    <span class={`row grow muted ${extra}`} title={cwd ? homePath(location, cwd) : undefined}>
      <NumberedName text={folderLabel(terminal)} />
      {note && <span class="truncate grow">— {note}</span>}
    </span>
  );
}

export function UnreadDot() {
  return <span class="unread-mark" role="img" aria-label="Unread" title="Unread" />;
}

export function LifetimeIndicator({ lifetime }: Pick<Terminal, "lifetime">) {
  return lifetime === "durable" ? (
    <IconIndicator icon={HardDrive} label="Durable: stored on disk, and back after a reboot" />
  ) : (
    <IconIndicator icon={EyeOff} label="Ephemeral: never stored, and ends when Moorage stops" />
  );
}

export function MutedIndicator() {
  return <IconIndicator icon={BellOff} label="Muted" />;
}

export function PullRequestLink({ pr, tabIndex }: { pr: PullRequest; tabIndex?: number }) {
  const Icon = PR_ICONS[pr.state];
  const checks = pr.state === "open" || pr.state === "draft" ? pr.checks : null;
  const words = `Pull request #${pr.number}, ${pr.state}${checks ? `, checks ${checks}` : ""}`;
  return (
    <a
      class="pull-request"
      data-state={pr.state}
      // The URL may come from a remote host, so a `javascript:` one must not become a link.
      href={/^https?:\/\//.test(pr.url) ? pr.url : undefined}
      target="_blank"
      rel="noreferrer noopener"
      tabIndex={tabIndex}
      title={pr.title ? `${words}: ${pr.title}` : words}
      onClick={(event) => event.stopPropagation()}
    >
      <Icon size={13} />
      <span aria-hidden="true">{pr.number}</span>
      <span class="visually-hidden">{words}</span>
      {checks === "passing" && <Check size={12} class="passing" />}
      {checks === "failing" && <X size={12} class="failing" />}
      {checks === "pending" && <span class="pending" />}
    </a>
  );
}
