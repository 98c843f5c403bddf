/** What an area shows when it has nothing, is still waiting, or has failed. */
import { CircleAlert, Info, LoaderCircle, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Button, type Icon, type Tone } from "./Button";
import { GuardedArea } from "./clickGuard";

/** Only these words are capitalized. Any other may be the name of a branch, a host or a file. */
const OPENING_WORD =
  /^(an?|the|this|that|these|there|it|its|no|not|nothing|none|cannot|could|you|your|only|give|another|some|unknown|too|timed|impossible)(?= )/;

/** The message of anything that was thrown, capitalized if it starts with a common word. */
export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(OPENING_WORD, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

interface EmptyProps {
  icon?: Icon;
  title: string;
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children, actions }: EmptyProps) {
  return (
    <div class="state">
      {Icon && <Icon size={26} strokeWidth={1.5} />}
      <p class="state-title">{title}</p>
      {children && <div class="state-detail">{children}</div>}
      {actions && <div class="row state-actions">{actions}</div>}
    </div>
  );
}

export function Loading({ label = "Loading…" }: { label?: string }) {
  return (
    <div class="state loading" role="status">
      <LoaderCircle size={20} class="spin" />
      <p class="state-detail">{label}</p>
    </div>
  );
}

export function ErrorState(props: { title?: string; error: unknown; retry?: () => void }) {
  return (
    <div class="state tone-danger" role="alert">
      <CircleAlert size={26} strokeWidth={1.5} />
      <p class="state-title">{props.title ?? "That did not work"}</p>
      <p class="state-detail">{messageOf(props.error)}</p>
      {props.retry && (
        <div class="row state-actions">
          <Button onClick={props.retry}>Try again</Button>
        </div>
      )}
    </div>
  );
}

/** A line across the top of an area. */
export function Banner(props: {
  tone?: Tone;
  icon?: Icon;
  children: ComponentChildren;
  actions?: ComponentChildren;
}) {
  const { tone = "warn" } = props;
  const Icon = props.icon ?? (tone === "warn" || tone === "danger" ? TriangleAlert : Info);
  return (
    <div class={`banner tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon size={15} />
      <div class="grow">{props.children}</div>
      <GuardedArea.Provider value>{props.actions}</GuardedArea.Provider>
    </div>
  );
}

/**
 * Shows an error in place of a component that throws, so that the rest of the page keeps working.
 */
export function ErrorBoundary({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((fault) => console.error(fault)) as [unknown, () => void];
  return error ? <ErrorState title="This part failed" error={error} retry={retry} /> : children;
}
