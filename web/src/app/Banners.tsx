/** Banners about the app as a whole: a lost connection, bad settings, an upgrade, warnings. */
import { CloudOff, Moon, X } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { collection, connection, outdated, reconnectNow, settings, terminals } from "../link";
import { Banner, Button, IconButton, messageOf, plural } from "../ui";
import { fontWarning } from "../workspace/fontChoice";
import { wakeTerminals } from "../workspace/lifecycle";

const MAX_WARNINGS_SHOWN = 2;

export function Banners() {
  const error = collection("settings").value.get("current")?.error;
  const { banner } = settings.value.workspace;
  return (
    <>
      {connection.value === "offline" && (
        // This banner floats over the panes. Pushing them down would resize each terminal twice.
        <div class="offline">
          <Banner icon={CloudOff} actions={<Button onClick={reconnectNow}>Retry now</Button>}>
            <b>Reconnecting to Moorage…</b> Typing is not sent meanwhile. If you stopped it, run{" "}
            <code>moorage</code>.
          </Banner>
        </div>
      )}
      {banner && <Banner tone="accent">{banner}</Banner>}
      {error && <Banner tone="danger">{error}</Banner>}
      {outdated.value && (
        <Banner tone="accent" actions={<Button onClick={() => location.reload()}>Reload</Button>}>
          Moorage was upgraded. Reload when you have finished here: no terminal is affected.
        </Banner>
      )}
      <Warnings />
      <AfterReboot />
    </>
  );
}

/** Warnings from the hub and hosts, such as a full disk. Dismissing one lasts until a reload. */
function Warnings() {
  const [dismissed, setDismissed] = useState<string[]>([]);
  const ofHosts = [...collection("hosts").value.values()].flatMap(({ location, warnings }) =>
    warnings.map((text) => (location === "local" ? text : `${location}: ${text}`)),
  );
  const all = new Set([...(collection("warnings").value.get("hub") ?? []), ...ofHosts]);
  const font = settings.value.appearance.font_family;
  const ofFont = useMemo(() => fontWarning(font), [font]);
  if (ofFont) all.add(ofFont);
  return [...all]
    .filter((text) => !dismissed.includes(text))
    .slice(0, MAX_WARNINGS_SHOWN)
    .map((text) => (
      <Banner
        key={text}
        actions={
          <IconButton icon={X} label="Dismiss" onClick={() => setDismissed([...dismissed, text])} />
        }
      >
        {messageOf(text)}
      </Banner>
    ));
}

/** Offers to wake the terminals that a reboot or a stop put to sleep, if there are several. */
function AfterReboot() {
  // The time of the latest sleep that the user has dealt with. A later stop shows the banner again.
  const [dismissedUpTo, setDismissedUpTo] = useState(0);
  const stopped = terminals.value.filter(
    ({ state, slept_by }) => state === "sleeping" && (slept_by === "reboot" || slept_by === "stop"),
  );
  const latest = Math.max(0, ...stopped.map(({ slept_at }) => slept_at ?? 0));
  const dismiss = () => setDismissedUpTo(latest);
  if (latest <= dismissedUpTo || stopped.length < 2 || connection.value !== "online") return null;
  const wake = () => (dismiss(), void wakeTerminals(stopped));
  return (
    <Banner
      tone="accent"
      icon={Moon}
      actions={
        <>
          <Button variant="ghost" onClick={dismiss}>
            Not now
          </Button>
          <Button variant="primary" onClick={wake}>
            Wake all
          </Button>
        </>
      }
    >
      {plural(stopped.length, "terminal")} came back asleep, with their screens and history.
    </Banner>
  );
}
