/** Toasts: brief messages, which are also how a failed action is reported to the user. */
import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, IconButton, type Tone } from "./Button";
import { guardBelow } from "./clickGuard";
import { messageOf } from "./states";

const MAX_TOASTS = 4;
const ICONS = {
  muted: Info,
  accent: Info,
  ok: CircleCheck,
  warn: TriangleAlert,
  danger: CircleAlert,
};

interface ToastOptions {
  tone?: Tone;
  action?: { label: string; run: () => unknown };
  seconds?: number;
}

type Toast = ToastOptions & { message: string };

const toasts = signal<Toast[]>([]);
let hovered = false;

function dismiss(gone: Toast): void {
  const layer = document.querySelector(".toasts");
  if (layer && toasts.peek().includes(gone)) guardBelow(layer);
  toasts.value = toasts.peek().filter((other) => other !== gone);
}

export function toast(message: string, options: ToastOptions = {}): void {
  const shown = { ...options, message };
  const others = toasts.peek().filter((other) => other.message !== message);
  toasts.value = [...others, shown].slice(-MAX_TOASTS);
  const seconds = options.seconds ?? (options.tone === "danger" || options.action ? 10 : 4);
  const expire = () => (hovered && toasts.peek().includes(shown) ? wait() : dismiss(shown));
  const wait = (): void => void setTimeout(expire, seconds * 1000);
  wait();
}

/** Runs `work`. If it fails, shows the error in a toast and resolves with `undefined`. */
export async function attempt<T>(
  work: Promise<T> | (() => T | Promise<T>),
): Promise<T | undefined> {
  try {
    return await (typeof work === "function" ? work() : work);
  } catch (error) {
    toast(messageOf(error), { tone: "danger" });
    return undefined;
  }
}

export async function copyText(text: string, what = "Copied"): Promise<void> {
  await attempt(async () => {
    await navigator.clipboard.writeText(text);
    toast(what, { tone: "ok", seconds: 2 });
  });
}

export function Toasts() {
  const layer = useRef<HTMLDivElement>(null);
  const shown = toasts.value;
  useLayoutEffect(() => {
    // Reopening the popover lifts it above any dialog that has opened since.
    layer.current?.togglePopover(false);
    layer.current?.togglePopover(true);
    hovered = false;
  }, [shown]);
  return (
    <div
      ref={layer}
      class="toasts"
      popover="manual"
      role="log"
      aria-label="Messages"
      onPointerMove={() => (hovered = true)}
      onPointerLeave={() => (hovered = false)}
    >
      {shown.map((item) => {
        const { tone = "accent", action } = item;
        const Icon = ICONS[tone];
        return (
          <div key={item.message} class={`toast row tone-${tone}`}>
            <Icon size={15} />
            <span class="grow">{item.message}</span>
            {action && (
              <Button guarded onClick={() => (dismiss(item), void attempt(action.run))}>
                {action.label}
              </Button>
            )}
            <IconButton icon={X} label="Dismiss" onClick={() => dismiss(item)} />
          </div>
        );
      })}
    </div>
  );
}
