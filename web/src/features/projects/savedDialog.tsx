/** Lists the uncommitted work of a project's removed worktrees, and restores one of them. */
import { call } from "../../link";
import type { Created, SavedWork } from "../../protocol/generated";
import { baseName, FormDialog, plural, Select, showDialog, toast, useForm } from "../../ui";
import type { ProjectRef } from "../../workspace/grouping";
import { newTerminal } from "../../workspace/lifecycle";
import { withTrust } from "./trust";
import { showWarnings } from "./updating";

const day = (seconds: number) => new Date(seconds * 1000).toLocaleDateString();

function describe({ name, changed_count, expires_at }: SavedWork): string {
  const until = expires_at === null ? "" : `, kept until ${day(expires_at)}`;
  return `${name}: ${plural(changed_count, "file")}${until}`;
}

export async function askRestoreWorktree(project: ProjectRef): Promise<void> {
  const { location, repo } = project;
  const saved = await call("worktree.list_saved", { location, path: repo });
  if (!saved.length) {
    toast(`No removed worktree of ${baseName(repo)} has saved files.`);
    return;
  }
  const made = await showDialog<Created>((close) => (
    <RestoreForm project={project} saved={saved} close={close} />
  ));
  if (!made) return;
  showWarnings(made.warnings);
  await newTerminal({ location, cwd: made.worktree.path });
}

function RestoreForm(props: {
  project: ProjectRef;
  saved: SavedWork[];
  close: (made?: Created) => void;
}) {
  const { location, repo: path } = props.project;
  const [form, field] = useForm(() => ({ name: props.saved[0]!.name }));
  const restore = () => call("worktree.restore", { location, path, name: form.name });
  return (
    <FormDialog
      title="Restore a removed worktree"
      submitLabel="Restore"
      submit={async () => props.close(await withTrust({ location, cwd: path }, restore))}
      onClose={() => props.close()}
    >
      <Select
        label="Saved work"
        options={props.saved.map((each) => ({ value: each.name, label: describe(each) }))}
        {...field("name")}
      />
    </FormDialog>
  );
}
