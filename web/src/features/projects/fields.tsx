/** Text fields that suggest what a host has: folders and branches. */
import { useId } from "preact/hooks";
import { call } from "../../link";
import { TextField, useAsync } from "../../ui";
import { homePath } from "../../workspace/derived";

interface Props {
  location: string;
  value: string;
  onValue: (value: string) => void;
  hint?: string;
}

type SuggestingProps = Parameters<typeof TextField>[0] & { options?: readonly string[] };

function Suggesting({ options = [], ...field }: SuggestingProps) {
  const id = useId();
  return (
    <div>
      <TextField mono list={id} {...field} />
      <datalist id={id}>
        {options.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </div>
  );
}

export function FolderField({ location, ...field }: Props) {
  const typed = field.value;
  const folders = useAsync(() => call("project.folders", { location, typed }), [location, typed]);
  const spell = (path: string) => (typed.startsWith("/") ? path : homePath(location, path));
  const options = folders.value?.map(({ path }) => spell(path));
  return <Suggesting label="Folder" required options={options} {...field} />;
}

export function BaseField({ location, path, ...field }: Props & { path: string }) {
  const branches = useAsync(() => call("project.branches", { location, path }), [location, path]);
  return (
    <Suggesting
      label="Base branch"
      placeholder="The one that is checked out"
      options={branches.value}
      {...field}
    />
  );
}
