/** Proposes a repository's set-up, check and dev commands, and saves them as its `.moorage.toml`. */
import { call } from "../../link";
import type { RepoScripts } from "../../protocol/generated";
import {
  baseName,
  Button,
  FormDialog,
  showDialog,
  TextField,
  toast,
  useAsync,
  useForm,
} from "../../ui";
import type { ProjectRef } from "../../workspace/grouping";

const proposalFor = ({ location, repo }: ProjectRef) =>
  call("project.propose_scripts", { location, path: repo });

export async function askScripts(project: ProjectRef): Promise<void> {
  const proposed = await proposalFor(project);
  if (!proposed) toast(`${baseName(project.repo)} has a .moorage.toml. Edit its commands there.`);
  else await showDialog((close) => <ScriptsForm {...{ project, proposed, close }} />);
}

export function ScriptsOffer({ project }: { project: ProjectRef }) {
  const { value, reload } = useAsync(() => proposalFor(project), []);
  const commands = Object.values(value ?? {}).filter(Boolean) as string[];
  if (!commands.length) return null;
  return (
    <div class="row">
      <p class="grow muted">
        Its files suggest <code>{commands[0]}</code>
        {commands.length > 1 && ` and ${commands.length - 1} more`}.
      </p>
      <Button onClick={() => void askScripts(project).then(reload)}>Review the commands…</Button>
    </div>
  );
}

function ScriptsForm(props: { project: ProjectRef; proposed: RepoScripts; close: () => void }) {
  const { location, repo } = props.project;
  const [scripts, field] = useForm(() => props.proposed);
  const save = async () => {
    await call("project.save_scripts", { location, path: repo, scripts });
    const file = (await call("command.list", { location, cwd: repo })).repo_file;
    // Only what the user has just written is trusted. Git filters are still asked about.
    const asWritten = (["setup", "check", "dev"] as const).every(
      (key) => file?.[key] === scripts[key].trim(),
    );
    if (file && asWritten && !Object.keys({ ...file.commands, ...file.filters }).length) {
      await call("command.trust", { location, cwd: repo, digest: file.digest });
    }
    toast("Saved as .moorage.toml. Commit it to share it.");
    props.close();
  };
  return (
    <FormDialog
      title={`Commands for ${baseName(repo)}`}
      width={600}
      submitLabel="Save"
      submit={save}
      onClose={() => props.close()}
    >
      <TextField
        label="Set-up"
        hint="Runs in each new worktree, before its agent starts."
        mono
        {...field("setup")}
      />
      <TextField
        label="Check"
        hint="Runs after each turn that changed something."
        mono
        {...field("check")}
      />
      <TextField
        label="Dev server"
        hint="Starts when you ask for a preview. $MOORAGE_PORT is the worktree's own port."
        mono
        {...field("dev")}
      />
    </FormDialog>
  );
}
