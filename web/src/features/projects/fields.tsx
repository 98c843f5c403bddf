/** Text fields that suggest a host's folders and branches. */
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

type SuggestionFieldProps = Parameters<typeof TextField>[0] & { options?: readonly string[] };

export function SuggestionField({ options = [], ...field }: SuggestionFieldProps) {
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
  const asTyped = (path: string) => (typed.startsWith("/") ? path : homePath(location, path));
  const options = folders.value?.map(({ path }) => asTyped(path));
  return <SuggestionField label="Folder" required options={options} {...field} />;
}

export function BaseField({ location, path, ...field }: Props & { path: string }) {
  const branches = useAsync(() => call("project.branches", { location, path }), [location, path]);
  return (
    <SuggestionField
      label="Base branch"
      placeholder="The default branch, freshly fetched"
      options={branches.value}
      {...field}
    />
  );
}
