/** Starting a worktree's dev server, and showing a port in the preview. */
import { call, LinkError, terminal } from "../../link";
import type { DevServer } from "../../protocol/generated";
import { confirm, toast } from "../../ui";
import { placeName, type Place } from "../../workspace/grouping";
import { activeTerminal, openTerminal } from "../../workspace/navigation";
import { changeRightPanel, openRightPanel } from "../../workspace/panels";
import { waitUntil } from "../../workspace/signals";
import { withScriptTrust } from "../projects";

const ARRIVAL_SECONDS = 5;
/** How long a dev server is followed, to learn its real port or that it has failed. */
const START_SECONDS = 300;
/** How long the worktree's own port gets once another is open, since servers often open several. */
const OWN_PORT_SECONDS = 3;

const addressOf = (port: number) => `http://localhost:${port}/`;

/** Shows a port beside the active terminal if that is in the worktree, or else beside `server`. */
export async function preview(place: Place, port: number, server: string): Promise<string> {
  const active = activeTerminal.peek();
  const isHere = active?.location === place.location && active.git?.worktree === place.worktree;
  const id = isHere ? active.id : server;
  openTerminal(id);
  await openRightPanel(id, { tab: "preview", url: addressOf(port) });
  return id;
}

async function start(place: Place): Promise<DevServer | null> {
  const where = { location: place.location, path: place.worktree };
  try {
    const starting = () => call("worktree.dev", where);
    return await withScriptTrust(place, starting);
  } catch (error) {
    if (!(error instanceof LinkError && error.cause === "port_taken")) throw error;
    const { port, taken } = await call("worktree.ports", where);
    const agreed = await confirm({
      title: `Port ${port} is in use`,
      message: `${taken[0]?.program || "Another program"} listens on it. Stop that, or give ${placeName(place)} ten other ports. Its running programs keep the old ones.`,
      confirmLabel: "Use other ports",
    });
    if (!agreed) return null;
    await call("worktree.ports", { ...where, renew: true });
    return call("worktree.dev", where);
  }
}

export async function startAndPreview(place: Place): Promise<void> {
  const server = await start(place);
  if (!server) return;
  await waitUntil(() => terminal(server.terminal).value, ARRIVAL_SECONDS);
  void follow(server, await preview(place, portOf(server), server.terminal));
}

/** The port that the server was given, unless it listens only on others. */
function portOf({ terminal: id, port }: DevServer): number {
  const ports = terminal(id).value?.ports ?? [];
  return ports.includes(port)
    ? port
    : (ports.find((each) => each > port && each < port + 10) ?? ports[0] ?? port);
}

/** Moves the preview to the port that the server really uses, or says that the server has ended. */
async function follow(server: DevServer, shownIn: string): Promise<void> {
  const own = terminal(server.terminal);
  await waitUntil(() => !own.value?.running || own.value.ports.length, START_SECONDS);
  const ended = own.value && !own.value.running && own.value.exit_code;
  if (ended) {
    const action = { label: "Show", run: () => openTerminal(server.terminal) };
    toast(`The dev server exited with ${ended}.`, { tone: "danger", action });
    return;
  }
  await waitUntil(() => portOf(server) === server.port, OWN_PORT_SECONDS);
  const unchanged = terminal(shownIn).value?.right_panel?.url === addressOf(server.port);
  if (unchanged) await changeRightPanel(shownIn, { url: addressOf(portOf(server)) });
}
