/** Opening a project, and making a worktree in one. */
import { call, terminals } from "../../link";
import type { Created, Project } from "../../protocol/generated";
import { baseName, FormDialog, showDialog, TextField, useForm } from "../../ui";
import { HostField } from "../../widgets/HostField";
import type { Place } from "../../workspace/grouping";
import { newTerminal } from "../../workspace/lifecycle";
import { activeTerminal, openTerminal } from "../../workspace/navigation";
import { BaseField, FolderField } from "./fields";
import { withTrust } from "./trust";
import { showWarnings } from "./updating";

/** Asks for a folder and opens it as a project, but starts no terminal. */
export function chooseProject(location?: string): Promise<Project | undefined> {
  return showDialog<Project>((close) => <OpenProjectForm location={location} close={close} />);
}

export async function askOpenProject(location?: string): Promise<void> {
  const project = await chooseProject(location);
  if (!project) return;
  const inside = terminals.value.find(
    ({ location, git, cwd }) =>
      location === project.location && (git?.repo ?? cwd) === project.repo,
  );
  if (inside) openTerminal(inside.id);
  else await newTerminal({ location: project.location, cwd: project.repo });
}

function OpenProjectForm(props: { location?: string; close: (project?: Project) => void }) {
  const [form, field] = useForm(() => ({
    location: props.location ?? activeTerminal.peek()?.location ?? "local",
    path: "",
  }));
  return (
    <FormDialog
      title="Open a project"
      submitLabel="Open"
      submit={async () => props.close(await call("project.open", form))}
      onClose={() => props.close()}
    >
      <FolderField
        location={form.location}
        hint="A git repository, or any folder, such as ~/code/shop."
        {...field("path")}
      />
      <HostField {...field("location")} />
    </FormDialog>
  );
}

export async function askNewWorktree(place: Place): Promise<void> {
  const made = await showDialog<Created>((close) => (
    <NewWorktreeForm place={place} close={close} />
  ));
  if (!made) return;
  showWarnings(made.warnings);
  await newTerminal({ location: place.location, cwd: made.worktree.path });
}

function NewWorktreeForm({ place, close }: { place: Place; close: (made?: Created) => void }) {
  const { location, worktree: path } = place;
  const [form, field] = useForm(() => ({ branch: "", base: "", setup: "" }));
  const create = () =>
    call("worktree.new", {
      location,
      path,
      branch: form.branch.trim() || null,
      base: form.base.trim() || null,
      setup: form.setup.trim() || null,
      fresh: true,
    });
  return (
    <FormDialog
      title={`New worktree in ${baseName(place.repo)}`}
      submitLabel="Create"
      submit={async () => close(await withTrust({ location, cwd: path }, create))}
      onClose={() => close()}
    >
      <TextField
        label="Branch"
        placeholder="Made up for you"
        hint="A new name, or a branch that exists."
        mono
        {...field("branch")}
      />
      <BaseField location={location} path={path} {...field("base")} />
      <TextField
        label="Set-up command"
        placeholder="That of the repository or the settings"
        hint="It runs in a terminal of its own. Files that .worktreeinclude names are copied first."
        mono
        {...field("setup")}
      />
    </FormDialog>
  );
}
