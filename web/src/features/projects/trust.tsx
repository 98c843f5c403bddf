/** Asking the user before anything runs that a repository supplies. */
import { call, LinkError } from "../../link";
import type { RepoFile } from "../../protocol/generated";
import { Button, Dialog, showDialog } from "../../ui";
import { joinWords } from "../../workspace/commandLine";

/** Everything that the file can make run, with nothing left out. */
function describe({ setup, commands }: RepoFile): string {
  const lines = Object.entries(commands).flatMap(([name, command]) => {
    const env = Object.entries(command.env ?? {}).map(([key, value]) => `${key}=${value}`);
    const runs = [command.argv, command.argv_without_prompt].filter((argv) => argv?.length);
    const folder = command.cwd ? ` (in ${command.cwd})` : "";
    return runs.map((argv) => `${name}${folder}: ${joinWords([...env, ...(argv ?? [])])}`);
  });
  return [...(setup ? [`Set-up: ${setup}`] : []), ...lines].join("\n");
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

/** Do `work`, and if it is refused for want of trust, ask and do it again. */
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
