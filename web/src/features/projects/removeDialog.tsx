/** The dialog that removes a worktree, after listing everything that would be lost with it. */
import { call, LinkError, terminal } from "../../link";
import type { Removal, Removed } from "../../protocol/generated";
import { confirm, plural, toast } from "../../ui";
import { statusOf, terminalLabel } from "../../workspace/describe";
import { placeName, type Place } from "../../workspace/grouping";
import "./projects.css";
import { withTrust } from "./trust";

function describeTerminal(id: string): string {
  const found = terminal(id).value;
  return found ? `${terminalLabel(found)} (${statusOf(found).text.toLowerCase()})` : id;
}

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString()} MB`;

export function RemovalLosses({ removal }: { removal: Removal }) {
  const { large, changed_bytes: bytes } = removal;
  const size = bytes >= 1e6 ? ` of ${megabytes(bytes)}, to be saved in git` : "";
  const changed = [
    ...Object.entries(large).map(([name, bytes]) => `${name} (${megabytes(bytes)})`),
    ...removal.changed.filter((name) => !Object.hasOwn(large, name)),
  ];
  const kinds: [string, string[]][] = [
    [plural(removal.changed.length, "uncommitted file") + size, changed],
    [plural(removal.ignored.length, "ignored file"), removal.ignored],
    [plural(removal.nested.length, "inner repository", "inner repositories"), removal.nested],
    [`${plural(removal.commits.length, "commit")} on no branch`, removal.commits],
    [plural(removal.terminals.length, "terminal"), removal.terminals.map(describeTerminal)],
  ];
  const lost = kinds.filter(([, names]) => names.length);
  return (
    <ul class="losses muted">
      {lost.map(([label, names]) => (
        <li key={label}>
          <b>{label}:</b> {names.join(", ")}
        </li>
      ))}
      {!lost.length && <li>Nothing in it would be lost.</li>}
    </ul>
  );
}

function whatWasSaved({ saved, rescued }: Removed): string {
  const notes = [
    saved && `Its uncommitted files are in ${saved}. The project's menu can restore them.`,
    rescued && `Its commits are on ${rescued}.`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** Null if the teardown command failed or was not trusted, and the user then kept the worktree. */
async function removeAfterTeardown(place: Place, confirmed: Removal): Promise<Removed | null> {
  const where = { location: place.location, path: place.worktree };
  try {
    const removing = () => call("worktree.remove", { ...where, confirmed });
    return await withTrust({ location: place.location, cwd: place.worktree }, removing);
  } catch (error) {
    const failed = error instanceof LinkError && error.cause === "teardown_failed";
    const declined = error instanceof Error && error.cause instanceof LinkError;
    if (!failed && !declined) throw error;
    const agreed = await confirm({
      title: `Remove ${placeName(place)} without its teardown?`,
      message: failed
        ? "Its teardown command failed or is still running. The worktree's terminal shows its output."
        : "Its teardown command was not run.",
      confirmLabel: "Remove",
      danger: true,
    });
    if (!agreed) return null;
    const { terminals } = await call("worktree.check_removal", where);
    return call("worktree.remove", {
      ...where,
      confirmed: { ...confirmed, terminals },
      teardown: false,
    });
  }
}

export async function askRemoveWorktree(place: Place): Promise<void> {
  const where = { location: place.location, path: place.worktree };
  const removal = await call("worktree.check_removal", where);
  const agreed = await confirm({
    title: `Remove the worktree ${placeName(place)}?`,
    message: (
      <>
        <p>
          <code>{removal.worktree}</code> is deleted.
          {removal.branch && " Its branch stays."}
        </p>
        <RemovalLosses removal={removal} />
      </>
    ),
    confirmLabel: "Remove",
    danger: true,
  });
  if (!agreed) return;
  const removed = await removeAfterTeardown(place, removal);
  if (!removed) return;
  const saved = whatWasSaved(removed);
  toast(`Removed ${placeName(place)}. ${saved}`, { tone: "ok", seconds: saved ? 15 : 4 });
}
