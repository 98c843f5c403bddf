/** A check's output, live while it runs. */
import { Bot, Copy, Play, Square } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call, useStream } from "../../link";
import type { CheckReport } from "../../protocol/generated";
import {
  attempt,
  Banner,
  baseName,
  Button,
  copyText,
  Dialog,
  IconButton,
  showDialog,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { checkStatus, describeCheck, type CheckPlace } from "../../workspace/checks";
import { addressOf, runCheck, sendFailure } from "./actions";
import { CHECK_LOOKS } from "./CheckBadge";

/** Output that is scrolled to within this of its end follows what is printed next. */
const FOLLOW_PIXELS = 24;

export function showCheck(place: CheckPlace): Promise<void> {
  return showDialog((close) => <CheckDialog place={place} close={close} />);
}

function CheckDialog({ place, close }: { place: CheckPlace; close: () => void }) {
  const {
    value: report,
    error,
    retry,
  } = useStream(place.location, "check.watch", addressOf(place));
  const check = report?.check;
  const running = check?.state === "running";
  const sendable = check?.state === "failing" && !check.sent_to;
  const send = () => void attempt(sendFailure(place).then(close));
  const run = () => void attempt(runCheck(place));
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "f" && sendable) send();
    else if (event.key === "c" && !running) run();
  };
  const stop = () => void attempt(call("check.stop", addressOf(place)));
  const footer = (
    <>
      <Button
        icon={running ? Square : Play}
        title={running ? "" : "C"}
        onClick={running ? stop : run}
      >
        {running ? "Stop" : check?.state === "untrusted" ? "Trust and run…" : "Run again"}
      </Button>
      {check?.state === "failing" && (
        <Button variant="primary" icon={Bot} title="F" disabled={!sendable} onClick={send}>
          {sendable ? "Send to the agent" : "Sent to the agent"}
        </Button>
      )}
    </>
  );
  return (
    <div onKeyDown={onKeyDown}>
      <Dialog
        title={`Check of ${baseName(place.worktree)}`}
        width={860}
        onClose={close}
        footer={footer}
      >
        {report && !error ? (
          <Summary report={report} />
        ) : (
          <HostPlaceholder location={place.location} error={error} retry={retry} />
        )}
        <Output report={report} />
      </Dialog>
    </div>
  );
}

function Summary({ report: { check, output } }: { report: CheckReport }) {
  const status = checkStatus(check);
  const { tone, icon } = CHECK_LOOKS[status];
  const seconds = check.started_at && check.ended_at && check.ended_at - check.started_at;
  const facts = [
    !!check.exit_code && `exit status ${check.exit_code}`,
    seconds && `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`,
  ];
  return (
    <>
      <Banner tone={tone} icon={icon}>
        {describeCheck(check, status)}
        {check.changed.length > 0 && (
          <p>
            These changed while it ran: {check.changed.join(", ")}. If the check writes them, add
            them to .gitignore.
          </p>
        )}
      </Banner>
      <div class="row">
        <code class="grow truncate" title={check.command}>
          {check.command}
        </code>
        <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
        <IconButton
          icon={Copy}
          label="Copy the output"
          disabled={!output}
          onClick={() => void copyText(output)}
        />
      </div>
    </>
  );
}

function Output({ report }: { report: CheckReport | undefined }) {
  const ref = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) ref.current!.scrollTop = ref.current!.scrollHeight;
  }, [report?.output]);
  const onScroll = (event: Event) => {
    const { scrollHeight, scrollTop, clientHeight } = event.currentTarget as HTMLElement;
    follows.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PIXELS;
  };
  return (
    <pre
      ref={ref}
      class="check-output"
      role="region"
      aria-label="Output"
      tabIndex={0}
      autofocus
      onScroll={onScroll}
    >
      {!!report?.skipped && <span class="muted">{"Earlier output is left out.\n"}</span>}
      {report?.output || (report && <span class="muted">No output.</span>)}
    </pre>
  );
}
