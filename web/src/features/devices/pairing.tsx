/** The dialog that pairs a phone: first an address that the phone can reach, and then a QR code. */
import { useEffect, useState } from "preact/hooks";
import { encode } from "uqr";
import { call, settings } from "../../link";
import {
  attempt,
  Banner,
  Button,
  copyText,
  Dialog,
  FormDialog,
  Loading,
  messageOf,
  showDialog,
  TextField,
  toast,
  useAsync,
} from "../../ui";

const TITLE = "Pair a phone";

export async function pair(): Promise<void> {
  await showDialog((close) => <Pairing close={() => close()} />);
}

function Pairing({ close }: { close: () => void }) {
  const { origin, listen } = settings.value.web;
  return origin || listen ? <Code close={close} /> : <Address close={close} />;
}

function Address({ close }: { close: () => void }) {
  const tailscale = useAsync(() => call("web.tailscale_origin", {}), []);
  const [origin, setOrigin] = useState("");
  const [busy, setBusy] = useState(false);
  const serve = async () => {
    setBusy(true);
    await attempt(call("web.serve_with_tailscale", {}));
    setBusy(false);
  };
  const save = async () => {
    if (!origin.trim()) throw new Error("Give the address at which your proxy serves Moorage.");
    await call("settings.set", { key: ["web", "origin"], value: origin.trim() });
  };
  return (
    <FormDialog title={TITLE} submitLabel="Use this address" submit={save} onClose={close}>
      <p>Only this machine can reach Moorage now. A phone needs an https address for it.</p>
      {tailscale.value && (
        <Banner
          tone="accent"
          actions={
            <Button busy={busy} onClick={() => void serve()}>
              Serve it
            </Button>
          }
        >
          Tailscale can serve it at <code>{tailscale.value}</code>, to your tailnet only.
        </Banner>
      )}
      {tailscale.error && <Banner>{messageOf(tailscale.error)}</Banner>}
      {tailscale.value === null && (
        <p class="muted">
          The simplest way is Tailscale. Install it here and on the phone, and open this dialog
          again.
        </p>
      )}
      <TextField
        label="Or the address of your own proxy"
        placeholder="https://moorage.example.com"
        hint={`It must pass WebSockets and the Host header on to ${location.host}.`}
        mono
        value={origin}
        onValue={setOrigin}
      />
    </FormDialog>
  );
}

function Code({ close }: { close: () => void }) {
  const { value, error, reload } = useAsync(() => call("web.pair", {}), []);
  const url = value?.url;
  const [expired, setExpired] = useState<string>();
  useEffect(() => {
    if (!url) return;
    const waiting = new AbortController();
    const paired = () => (close(), toast("The phone is paired.", { tone: "ok" }));
    const expire = () => setExpired(url);
    // A restart forgets the code too.
    call("web.wait_for_pairing", { url }, waiting.signal).then(
      (used) => (used ? paired() : expire()),
      expire,
    );
    return () => waiting.abort();
  }, [url]);
  const footer = url && <Button onClick={() => void copyText(url)}>Copy the link</Button>;
  return (
    <Dialog title={TITLE} width={340} onClose={close} footer={footer}>
      {error ? (
        <Banner tone="danger">{messageOf(error)}</Banner>
      ) : !url ? (
        <Loading />
      ) : url === expired ? (
        <Banner actions={<Button onClick={reload}>New code</Button>}>The code has expired.</Banner>
      ) : (
        <QrCode text={url} />
      )}
      <p class="muted">
        Scan it within ten minutes. It works once, and gives that device all of your terminals.
      </p>
    </Dialog>
  );
}

function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  // Scanners need dark on light, whatever the theme.
  return (
    <svg
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label="QR code"
      shape-rendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join("")} fill="#000" />
    </svg>
  );
}
