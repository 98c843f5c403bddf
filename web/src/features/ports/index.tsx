/** A worktree's dev server, and its listening ports on its row. */
import { computed } from "@preact/signals";
import { Play, Square } from "lucide-preact";
import { call, collection, terminals } from "../../link";
import { attempt } from "../../ui";
import type { Place } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot } from "../../workspace/registry";
import { preview, startAndPreview } from "./devServer";
import "./ports.css";

const keyOf = ({ location, worktree }: Place) => `${location}:${worktree}`;
const hasDevServer = (place: Place) => collection("dev_servers").value.has(keyOf(place));
const stop = ({ location, worktree: path }: Place) => call("worktree.dev_stop", { location, path });

/** For each worktree, its listening ports in order, each with its terminal. */
const listening = computed(() => {
  const found = new Map<string, [port: number, terminal: string][]>();
  for (const { id, location, git, ports } of terminals.value) {
    if (!git || !ports.length) continue;
    const key = `${location}:${git.worktree}`;
    const own = ports.map((port): [number, string] => [port, id]);
    found.set(
      key,
      [...(found.get(key) ?? []), ...own].sort(([a], [b]) => a - b),
    );
  }
  return found;
});

function Ports({ place }: { place: Place }) {
  const ports = listening.value.get(keyOf(place));
  if (!ports) return null;
  const given = collection("dev_servers").value.get(keyOf(place))?.port;
  const [port, terminal] = ports.find(([each]) => each === given) ?? ports[0]!;
  return (
    <button
      type="button"
      class="port"
      tabIndex={-1}
      aria-label={`Preview port ${port}`}
      title={`Listening on ${ports.map(([each]) => each).join(", ")}. Click to preview.`}
      onClick={(event) => (event.stopPropagation(), void attempt(preview(place, port, terminal)))}
    >
      :{port}
      {ports.length > 1 && ` +${ports.length - 1}`}
    </button>
  );
}

export function installPorts(): void {
  registerSlot("worktree-row", { id: "ports", order: 5, component: Ports });
  registerAction({
    id: "worktree.dev",
    title: "Start the dev server and preview it",
    icon: Play,
    shortcut: "Leader Shift+B",
    keywords: "run serve port localhost",
    when: () => !!currentPlace.value,
    run: () => startAndPreview(currentPlace.value!),
  });
  registerAction({
    id: "worktree.dev_stop",
    title: "Stop the dev server",
    icon: Square,
    when: () => !!currentPlace.value && hasDevServer(currentPlace.value),
    run: () => stop(currentPlace.value!),
  });
  registerMenu("worktree", (place) => [
    {
      label: hasDevServer(place) ? "Preview the dev server" : "Start the dev server",
      icon: Play,
      run: () => startAndPreview(place),
    },
    hasDevServer(place) && { label: "Stop the dev server", icon: Square, run: () => stop(place) },
  ]);
}
