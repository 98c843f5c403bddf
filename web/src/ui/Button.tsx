/** Buttons and badges. */
import { LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { GuardedArea, useClickGuard } from "./clickGuard";

export type Icon = LucideIcon;
export type Tone = "muted" | "accent" | "ok" | "warn" | "danger";

type Native = Omit<ButtonHTMLAttributes<HTMLButtonElement>, "class" | "icon" | "label"> & {
  /**
   * Takes no click just after it appears or moves. Set it on a button that approves, lands or
   * destroys. It is the default for primary and danger buttons, and in banners.
   */
  guarded?: boolean;
};

interface ButtonProps extends Native {
  variant?: "default" | "primary" | "danger" | "ghost";
  icon?: Icon;
  /** Shows a spinner and takes no clicks. */
  busy?: boolean;
}

export function Button(props: ButtonProps) {
  const { variant = "default", icon: Icon, busy, guarded, children, ...rest } = props;
  const usual = useContext(GuardedArea) || variant === "primary" || variant === "danger";
  const ref = useClickGuard<HTMLButtonElement>(guarded ?? usual);
  return (
    <button
      ref={ref}
      type="button"
      class={`button ${variant}`}
      {...rest}
      disabled={busy || rest.disabled}
    >
      {busy ? <LoaderCircle size={14} class="spin" /> : Icon && <Icon size={14} />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Native {
  icon: Icon;
  /** The accessible name and the tooltip. */
  label: string;
  /** Added to the tooltip, such as `shortcutText("my.action")`. */
  hint?: string;
  pressed?: boolean;
  count?: number;
}

export function IconButton(props: IconButtonProps) {
  const { icon: Icon, label, hint, pressed, count, guarded = false, ...rest } = props;
  const ref = useClickGuard<HTMLButtonElement>(guarded);
  const shown = count && count > 99 ? "99+" : count;
  return (
    <button
      ref={ref}
      type="button"
      class="icon-button"
      aria-label={count ? `${label}: ${shown}` : label}
      aria-pressed={pressed}
      title={hint ? `${label} (${hint})` : label}
      {...rest}
    >
      <Icon size={15} />
      {!!count && <span class="icon-button-count">{shown}</span>}
    </button>
  );
}

export function Badge(props: { tone?: Tone; title?: string; children: ComponentChildren }) {
  return (
    <span class={`badge tone-${props.tone ?? "muted"}`} title={props.title}>
      {props.children}
    </span>
  );
}
