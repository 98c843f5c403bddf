/** The devices that are signed in, and the QR code that signs in another. */
import { QrCode as QrIcon } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { encode } from "uqr";
import { call, collection, ownDeviceId } from "../../link";
import type { Device } from "../../protocol/generated";
import {
  attempt,
  Badge,
  Button,
  confirm,
  copyText,
  Dialog,
  RelativeTime,
  showDialog,
} from "../../ui";
import { deviceName } from "./policy";

export async function pair(): Promise<void> {
  const { url } = await call("web.pair", {});
  await showDialog((close) => (
    <Dialog
      title="Pair a device"
      width={340}
      onClose={() => close()}
      footer={<Button onClick={() => void copyText(url)}>Copy the link</Button>}
    >
      <QrCode text={url} />
      <p class="muted">
        Scan it within a few minutes. It works once, and gives that device all of your terminals.
      </p>
    </Dialog>
  ));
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

async function revoke({ id, name }: Device): Promise<void> {
  const title = `Sign out ${deviceName(name)}?`;
  const message = "It loses its connection now. No terminal is affected.";
  if (await confirm({ title, message, confirmLabel: "Sign out", danger: true })) {
    await call("tokens.revoke", { id });
  }
}

export function Devices() {
  const devices = [...collection("devices").value.values()];
  const [ownId, setOwnId] = useState<string | null>(null);
  useEffect(() => void attempt(ownDeviceId().then(setOwnId)), []);
  return (
    <div class="stack">
      <div class="row">
        <h4 class="grow caption">Signed in</h4>
        <Button icon={QrIcon} onClick={() => void attempt(pair)}>
          Pair a device
        </Button>
      </div>
      {devices
        .sort((a, b) => b.created_at - a.created_at)
        .map((device) => (
          <div key={device.id} class="row" data-device={device.id}>
            <span class="truncate" title={device.name}>
              {deviceName(device.name)}
            </span>
            {device.id === ownId && <Badge tone="accent">This device</Badge>}
            <span class="grow truncate muted">
              signed in <RelativeTime at={device.created_at} />
              {device.last_used_at ? (
                <>
                  , last used <RelativeTime at={device.last_used_at} />
                </>
              ) : (
                ", never used"
              )}
            </span>
            <Button onClick={() => void attempt(revoke(device))}>Sign out</Button>
          </div>
        ))}
    </div>
  );
}
