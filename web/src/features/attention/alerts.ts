/**
 * Alerts the user to a notice outside the page: a desktop notification, a sound, the tab's icon.
 */
import { effect, signal } from "@preact/signals";
import { collection, settings, terminal } from "../../link";
import type { Notice } from "../../protocol/generated";
import { unreadIds } from "../../workspace/derived";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";
import { FROM_SCREEN } from "../conversation";
import { besidesReply, headlineOf } from "./policy";

const MAX_SHOWN = 50;
/** Long enough for the browser's other tabs to hear of the same notice. */
const HOLD_LOCK_MS = 5000;
const ICON = "/icon.svg";

export const permission = signal("Notification" in window ? Notification.permission : "denied");
const shown = new Map<string, Notification>();
let audio: AudioContext | undefined;

export async function askPermission(): Promise<void> {
  permission.value = await Notification.requestPermission();
}

/** Alerts once for the whole browser: only the tab that gets the notice's lock does it. */
export function alertOnce(notice: Notice): void {
  if (!navigator.locks) return alertUser(notice);
  void navigator.locks.request(`notice ${notice.id}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    alertUser(notice);
    await new Promise((resolve) => setTimeout(resolve, HOLD_LOCK_MS));
  });
}

function alertUser(notice: Notice): void {
  const { desktop, sound } = settings.peek().attention;
  if (sound) chime(notice.kind === "question" ? [660, 880] : [880, 660]);
  if (!desktop || permission.peek() !== "granted" || shown.size >= MAX_SHOWN) return;
  const from = terminal(notice.terminal).peek();
  const title = `${from ? terminalLabel(from) : "Moorage"}: ${headlineOf(notice)}`;
  try {
    const options = { body: alertText(notice), tag: notice.id, icon: "/icon-192.png" };
    const notification = new Notification(title, options);
    notification.onclick = () => (focus(), openTerminal(notice.terminal));
    notification.onclose = () => shown.delete(notice.id);
    shown.set(notice.id, notification);
  } catch {
    // Phones allow notifications only from a service worker. The count and the inbox still work.
  }
}

function alertText(notice: Notice): string {
  const label = notice.reply_source === "screen" && `${FROM_SCREEN}:`;
  return [besidesReply(notice), label, notice.reply].filter(Boolean).join("\n");
}

function chime(pitches: number[]): void {
  audio ??= new AudioContext();
  for (const [index, frequency] of pitches.entries()) {
    const at = audio.currentTime + index * 0.11;
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.12, at).exponentialRampToValueAtTime(0.001, at + 0.3);
    const tone = new OscillatorNode(audio, { frequency });
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + 0.3);
  }
}

/** Closes the desktop notification of each notice that is read, on any device. */
export function closeReadNotifications(): void {
  effect(() => {
    const notices = collection("notices").value;
    for (const [id, notification] of shown) {
      if (notices.get(id)?.read === false) continue;
      notification.close();
      shown.delete(id);
    }
  });
}

export function showCountOnIcon(): void {
  const link = document.querySelector<HTMLLinkElement>("link[rel=icon]")!;
  const plain = Object.assign(new Image(), { src: ICON });
  const count = () => unreadIds.value.size;
  plain.onload = () =>
    effect(() => {
      link.type = count() ? "image/png" : "image/svg+xml";
      link.href = count() ? withCount(plain, count()) : ICON;
      navigator.setAppBadge?.(count()).catch(() => {});
    });
}

function withCount(icon: HTMLImageElement, count: number): string {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const context = canvas.getContext("2d")!;
  context.drawImage(icon, 0, 0, 64, 64);
  context.fillStyle = "#f5a623";
  context.arc(42, 42, 22, 0, 2 * Math.PI);
  context.fill();
  Object.assign(context, { fillStyle: "#000", textAlign: "center", font: "bold 34px sans-serif" });
  context.fillText(count > 9 ? "9+" : String(count), 42, 54, 38);
  return canvas.toDataURL();
}
