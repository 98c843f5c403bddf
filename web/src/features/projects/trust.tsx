/** Asks the user to trust a repository before any command that it supplies is run. */
import { call, LinkError } from "../../link";
import type { RepoFile } from "../../protocol/generated";
import { Button, Dialog, showDialog } from "../../ui";
import { joinWords } from "../../workspace/commandLine";
import type { Place } from "../../workspace/grouping";

/** Lists every command that the file can run, in full, since the user approves what they see. */
function describe({ setup, check, dev, teardown, commands, filters }: RepoFile): string {
  const lines = Object.entries(commands).flatMap(([name, command]) => {
    const env = Object.entries(command.env ?? {}).map(([key, value]) => `${key}=${value}`);
    const runs = [command.argv, command.argv_without_prompt].filter((argv) => argv?.length);
    const folder = command.cwd ? ` (in ${command.cwd})` : "";
    return runs.map((argv) => `${name}${folder}: ${joinWords([...env, ...(argv ?? [])])}`);
  });
  lines.push(...Object.entries(filters).map(([key, value]) => `git ${key}: ${value}`));
  const named = { "Set-up": setup, Check: check, "Dev server": dev, Teardown: teardown };
  const scripts = Object.entries(named).filter(([, script]) => script);
  return [...scripts.map(([name, script]) => `${name}: ${script}`), ...lines].join("\n");
}

function askTrust(file: RepoFile): Promise<boolean | undefined> {
  return showDialog<boolean>((close) => (
    <Dialog
      title="Trust this repository?"
      width={600}
      onClose={() => close()}
      footer={
        <>
          <Button autofocus onClick={() => close()}>
            Cancel
          </Button>
          <Button variant="primary" onClick={() => close(true)}>
            Trust and run
          </Button>
        </>
      }
    >
      <p>
        <code>{file.path}</code> can run these as you. You are asked again if it changes.
      </p>
      <pre class="dialog-items">{describe(file)}</pre>
    </Dialog>
  ));
}

/** Runs `work`. If it is refused because the repository is not trusted, asks and runs it again. */
export async function withTrust<T>(
  where: { location: string; cwd: string },
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof LinkError) || error.code !== "confirm") throw error;
    const file = (await call("command.list", where)).repo_file;
    if (!file || file.trusted) throw error;
    if (!(await askTrust(file))) throw new Error("Nothing was run.", { cause: error });
    await call("command.trust", { ...where, digest: file.digest });
    return work();
  }
}

/** For a worktree's script, which comes from the main checkout if its own file names none. */
export function withScriptTrust<T>(
  { location, repo, worktree }: Place,
  work: () => Promise<T>,
): Promise<T> {
  return withTrust({ location, cwd: repo }, () => withTrust({ location, cwd: worktree }, work));
}
