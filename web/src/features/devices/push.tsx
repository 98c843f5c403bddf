/** Subscribes this device to push notifications, and opens the notice that is tapped. */
import { BellRing } from "lucide-preact";
import { call, collection, loaded, ownDeviceId } from "../../link";
import { attempt, Banner, Button, Checkbox, useAsync } from "../../ui";
import { persistedSignal } from "../../workspace/signals";

const supported = "serviceWorker" in navigator && "PushManager" in window;
const offerDeclined = persistedSignal("push-declined", false);

async function subscribe(device: string, hideText: boolean): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(
      "Notifications are blocked for this site. Allow them in the browser's settings.",
    );
  }
  await navigator.serviceWorker.register("/push-worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  // An earlier subscription may have expired, or belong to another key.
  await (await pushManager.getSubscription())?.unsubscribe();
  const applicationServerKey = await call("push.key", {});
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  const { endpoint } = subscription;
  await call("push.subscribe", { device, endpoint, p256dh, auth, hide_text: hideText });
}

function useOwnSubscription() {
  const device = useAsync(ownDeviceId, []).value;
  const state = collection("push_devices").value.get(device ?? "");
  return { device: loaded("push_devices").value ? device : undefined, state };
}

export function PushSettings() {
  const { device, state } = useOwnSubscription();
  if (!supported) {
    return (
      <p class="muted">
        This browser offers no push notifications. They need https, and on an iPhone the app must be
        on the Home Screen.
      </p>
    );
  }
  if (!device) return null;
  const turn = (on: boolean) =>
    on ? subscribe(device, false) : call("push.unsubscribe", { device });
  return (
    <>
      <Checkbox
        label="Notify this device, even with the page closed"
        value={!!state}
        onValue={(on) => void attempt<unknown>(turn(on))}
      />
      {state && (
        <Checkbox
          label="Leave out names and text"
          value={state.hide_text}
          onValue={(hide) => void attempt(subscribe(device, hide))}
        />
      )}
      {state?.error && <Banner>The last notice was not sent: {state.error}.</Banner>}
    </>
  );
}

/** Shown in a phone's inbox until the user has decided. */
export function PushOffer() {
  const { device, state } = useOwnSubscription();
  if (!supported || !device || state || offerDeclined.value) return null;
  const actions = (
    <>
      <Button variant="ghost" onClick={() => (offerDeclined.value = true)}>
        No
      </Button>
      <Button onClick={() => void attempt(subscribe(device, false))}>Notify me</Button>
    </>
  );
  return (
    <Banner tone="accent" icon={BellRing} actions={actions}>
      Get these on this phone, even with the page closed?
    </Banner>
  );
}

export function openTappedNotices(): void {
  if (!supported) return;
  navigator.serviceWorker.onmessage = ({ data }: MessageEvent<string>) =>
    (location.hash = new URL(data, location.href).hash);
}
