/** Running a check, and sending its failure to the agent. */
import { call, LinkError } from "../../link";
import { prompt, toast } from "../../ui";
import { checkOf, type CheckPlace } from "../../workspace/checks";
import { withTrust } from "../projects";

export const addressOf = ({ location, worktree }: CheckPlace) => ({ location, path: worktree });

/** Starts the check. If none is set, asks for one first. False if the user gave none. */
export async function runCheck(place: CheckPlace): Promise<boolean> {
  const where = { location: place.location, cwd: place.worktree };
  try {
    await withTrust(where, () => call("check.start", addressOf(place)));
    return true;
  } catch (error) {
    if (!(error instanceof LinkError && error.cause === "no_check")) throw error;
  }
  const command = await prompt({
    title: "Name a check",
    label: "A shell command, such as npm test",
    hint: "It runs after each turn, in every repository that names none in its .moorage.toml.",
    confirmLabel: "Save and run",
  });
  if (!command?.trim()) return false;
  await call("settings.set", { key: ["worktrees", "check"], value: command });
  return runCheck(place);
}

export async function sendFailure(place: CheckPlace): Promise<void> {
  const check = checkOf(place);
  if (check?.state !== "failing") return toast("There is no failed check to send.");
  if (check.sent_to)
    return toast("The agent has this failure already. Run the check again to send a new one.");
  await call("check.send", { ...addressOf(place), id: check.id });
  toast("Added the failure to the agent's queue.", { tone: "ok" });
}
