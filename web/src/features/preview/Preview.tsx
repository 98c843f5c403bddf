/** The right panel's tab that shows a web page served on the terminal's host. */
import { ExternalLink, Globe, RotateCw } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call, reachable } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { Button, Empty, IconButton, toast, useAsync, useDraft } from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { openRightPanel } from "../../workspace/panels";
import { addressOf, localPage, uncached, type LocalPage } from "./policy";
import "./preview.css";

const RETRY_MS = 1500;
// The previewed page keeps its own origin, which is never the app's, and cannot navigate the app.
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-popups allow-modals";

/** The URL at which this browser can load the page, or null while nothing answers on its port. */
async function sourceOf({ id, location: host }: Terminal, page: LocalPage): Promise<string | null> {
  if (!(await call("preview.answers", { terminal: id, port: page.port }))) return null;
  const port = await call("hosts.forward", { location: host, port: page.port });
  if (String(port) === location.port) throw new Error("That port is Moorage's own.");
  return addressOf({ ...page, port });
}

export function Preview({ terminal }: { terminal: Terminal }) {
  const url = terminal.right_panel?.url ?? "";
  const page = localPage(url);
  const [typed, setTyped] = useDraft(url);
  const [reloadedAt, setReloadedAt] = useState(0);
  const source = useAsync(
    async () => page && sourceOf(terminal, page),
    [url, reloadedAt, reachable(terminal.location)],
  );
  const silent = !!page && source.value === null && !source.loading;
  useEffect(() => {
    const timer = silent ? setTimeout(source.reload, RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [silent]);

  if (!["localhost", "127.0.0.1"].includes(location.hostname)) {
    return (
      <Empty icon={Globe} title="No preview on this device">
        Local pages show only in a browser on the machine that runs Moorage.
      </Empty>
    );
  }
  const go = (address: string) => {
    const wanted = localPage(address);
    if (!wanted && address.trim()) return toast("Give a port, or an address on localhost.");
    setReloadedAt(wanted && addressOf(wanted) === url ? Date.now() : 0);
    void openRightPanel(terminal.id, { url: wanted && addressOf(wanted) });
  };
  return (
    <>
      <form class="toolbar row" onSubmit={(event) => (event.preventDefault(), go(typed))}>
        <input
          class="input mono"
          aria-label="Address"
          placeholder="localhost:3000"
          autocomplete="off"
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <IconButton type="submit" icon={RotateCw} label="Load" />
        <IconButton
          icon={ExternalLink}
          label="Open in a browser tab"
          disabled={!source.value}
          onClick={() => open(source.value!, "_blank", "noreferrer")}
        />
      </form>
      {!page ? (
        <Listeners terminal={terminal} go={go} />
      ) : source.value ? (
        <iframe
          key={reloadedAt}
          class="preview"
          title="Preview"
          sandbox={SANDBOX}
          src={reloadedAt ? uncached(source.value, reloadedAt) : source.value}
        />
      ) : source.value === null ? (
        <Empty icon={Globe} title={`Nothing answers on port ${page.port}`}>
          The page shows as soon as something does.
        </Empty>
      ) : (
        <HostPlaceholder location={terminal.location} error={source.error} retry={source.reload} />
      )}
    </>
  );
}

function Listeners({ terminal, go }: { terminal: Terminal; go: (address: string) => void }) {
  const {
    value = [],
    loading,
    reload,
  } = useAsync(
    () => call("preview.listeners", { terminal: terminal.id }),
    [terminal.busy, terminal.foreground?.pid],
  );
  // No event says that a server in another terminal has begun to listen.
  useEffect(() => {
    const timer = loading ? undefined : setTimeout(reload, RETRY_MS);
    return () => clearTimeout(timer);
  }, [loading]);
  const ports = value.map(({ port, program }) => (
    <Button key={port} onClick={() => go(String(port))}>
      {port} · {program}
    </Button>
  ));
  return (
    <Empty icon={Globe} title="Preview a local web page" actions={ports}>
      Type its port above, or start a server in this worktree and pick it here.
    </Empty>
  );
}
