/** Telling the user of a notice outside the page: a desktop notification, a sound, the icon. */
import { effect, signal } from "@preact/signals";
import { collection, settings, terminal } from "../../link";
import type { Notice } from "../../protocol/generated";
import { unread } from "../../workspace/derived";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";
import { bodyOf, HEADLINES } from "./policy";

const MAX_SHOWN = 50;
/** Long enough for the browser's other tabs to hear of the same notice. */
const CLAIM_MS = 5000;
const ICON = "/icon.svg";

export const permission = signal("Notification" in window ? Notification.permission : "denied");
const shown = new Map<string, Notification>();
let audio: AudioContext | undefined;

export async function askPermission(): Promise<void> {
  permission.value = await Notification.requestPermission();
}

/** Of this browser's open pages, the first to hear of a notice tells of it. */
export function tellOnce(notice: Notice): void {
  if (!navigator.locks) return tell(notice);
  void navigator.locks.request(`notice ${notice.id}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    tell(notice);
    await new Promise((resolve) => setTimeout(resolve, CLAIM_MS));
  });
}

function tell(notice: Notice): void {
  const { desktop, sound } = settings.peek().attention;
  if (sound) chime(notice.kind === "question" ? [660, 880] : [880, 660]);
  if (!desktop || permission.peek() !== "granted" || shown.size >= MAX_SHOWN) return;
  const from = terminal(notice.terminal).peek();
  const title = `${from ? terminalLabel(from) : "Moorage"}: ${HEADLINES[notice.kind]}`;
  try {
    const options = { body: bodyOf(notice), tag: notice.id, icon: "/icon-192.png" };
    const notification = new Notification(title, options);
    notification.onclick = () => (focus(), openTerminal(notice.terminal));
    notification.onclose = () => shown.delete(notice.id);
    shown.set(notice.id, notification);
  } catch {
    // Phones let only a service worker notify. There, the count and the inbox remain.
  }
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

/** A notice that was read on any device leaves this desktop too. */
export function withdrawRead(): void {
  effect(() => {
    const notices = collection("notices").value;
    for (const [id, notification] of shown) {
      if (notices.get(id)?.read === false) continue;
      notification.close();
      shown.delete(id);
    }
  });
}

export function countOnIcon(): void {
  const link = document.querySelector<HTMLLinkElement>("link[rel=icon]")!;
  const plain = Object.assign(new Image(), { src: ICON });
  const count = () => unread.value.size;
  plain.onload = () =>
    effect(() => {
      link.type = count() ? "image/png" : "image/svg+xml";
      link.href = count() ? withCount(plain, count()) : ICON;
      navigator.setAppBadge?.(count()).catch(() => {});
    });
}

function withCount(icon: HTMLImageElement, count: number): string {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const pen = canvas.getContext("2d")!;
  pen.drawImage(icon, 0, 0, 64, 64);
  pen.fillStyle = "#f5a623";
  pen.arc(42, 42, 22, 0, 2 * Math.PI);
  pen.fill();
  Object.assign(pen, { fillStyle: "#000", textAlign: "center", font: "bold 34px sans-serif" });
  pen.fillText(count > 9 ? "9+" : String(count), 42, 54, 38);
  return canvas.toDataURL();
}
