/** Where a list of tasks comes from: typed or loaded text, or GitHub issues. */
import { FileUp } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../../link";
import type { Issue } from "../../protocol/generated";
import {
  Banner,
  Button,
  Checkbox,
  Loading,
  messageOf,
  TextArea,
  TextField,
  useAsync,
} from "../../ui";

const MAX_FILE_BYTES = 1 << 20;
const EXAMPLE = `- Fix the login redirect
- Add search to the docs
  Indented lines continue a task.`;

/** The value once it has stopped changing for a moment. */
export function useSettled<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 1 MB. Split it.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${file.name} is not text. Save it as UTF-8.`, { cause });
  }
}

export function ListField(text: { value: string; onValue: (text: string) => void }) {
  const picker = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string | null>(null);
  const load = async (input: HTMLInputElement) => {
    try {
      const loaded = await Promise.all([...(input.files ?? [])].map(textOf));
      text.onValue([text.value.trimEnd(), ...loaded].filter(Boolean).join("\n"));
      setError(null);
    } catch (failure) {
      setError(messageOf(failure));
    }
    input.value = "";
  };
  return (
    <>
      <TextArea autofocus label="Tasks" placeholder={EXAMPLE} rows={6} error={error} {...text} />
      <div class="row">
        <span class="field-hint grow">One task on each line, or a Markdown list.</span>
        <Button icon={FileUp} onClick={() => picker.current?.click()}>
          Load a file…
        </Button>
        <input ref={picker} type="file" hidden onChange={(e) => void load(e.currentTarget)} />
      </div>
    </>
  );
}

interface PickerProps {
  location: string;
  path: string;
  value: Issue[];
  onValue: (issues: Issue[]) => void;
}

export function IssuePicker({ location, path, value, onValue }: PickerProps) {
  const [typed, setTyped] = useState("");
  const search = useSettled(typed, 400);
  const found = useAsync(
    () => call("task.issues", { location, path, search }),
    [location, path, search],
  );
  const issues = found.value ?? [];
  const isIn = (some: Issue[], { url }: Issue) => some.some((other) => other.url === url);
  const pick = (some: Issue[], picked: boolean) =>
    onValue([...value.filter((issue) => !isIn(some, issue)), ...(picked ? some : [])]);
  return (
    <>
      <TextField
        label="Search open issues"
        placeholder="Words, or label:bug assignee:@me"
        value={typed}
        onValue={setTyped}
        // Enter would start the tasks, when the user only means to search.
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      {found.error ? (
        <Banner tone="danger" actions={<Button onClick={found.reload}>Retry</Button>}>
          {messageOf(found.error)}
        </Banner>
      ) : !found.value ? (
        <Loading label="Asking GitHub…" />
      ) : !issues.length ? (
        <p class="muted">No open issue matches.</p>
      ) : (
        <div class="task-issues" role="group" aria-label="Issues">
          <Checkbox
            label={`All ${issues.length}`}
            value={issues.every((issue) => isIn(value, issue))}
            onValue={(picked) => pick(issues, picked)}
          />
          {issues.map((issue) => (
            <Checkbox
              key={issue.url}
              label={
                <>
                  <span class="muted">#{issue.number}</span> {issue.title}{" "}
                  <span class="muted">{issue.labels.join(", ")}</span>
                </>
              }
              value={isIn(value, issue)}
              onValue={(picked) => pick([issue], picked)}
            />
          ))}
        </div>
      )}
    </>
  );
}
