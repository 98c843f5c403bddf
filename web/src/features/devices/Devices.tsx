/** The devices that are signed in. */
import { QrCode as QrIcon } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call, collection, ownDeviceId } from "../../link";
import type { Device } from "../../protocol/generated";
import { attempt, Badge, Button, confirm, RelativeTime } from "../../ui";
import { pair } from "./pairing";
import { deviceName } from "./policy";
import { PushSettings } from "./push";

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
      <PushSettings />
      <div class="row">
        <h4 class="grow caption">Signed in</h4>
        <Button icon={QrIcon} onClick={() => void attempt(pair)}>
          Pair a phone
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
