/** Modal dialogs on the browser's own `<dialog>`, which traps the focus and gives it back. */
import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { render, type ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./Button";
import { guardBelow } from "./clickGuard";
import { ErrorBoundary } from "./states";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Called by Enter in a field, Ctrl+Enter in a text area, and a `type="submit"` button. */
  onSubmit?: () => void;
  footer?: ComponentChildren;
  width?: number;
  /** No header and no padding, as in the palette. */
  bare?: boolean;
  children?: ComponentChildren;
}

/** The open dialogs, the topmost last. */
export const openDialogs = signal<readonly HTMLDialogElement[]>([]);

/** The focus goes to the element marked `autofocus`, or else to the first field. */
export function Dialog({ title, onClose, onSubmit, footer, width = 460, ...rest }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    const first =
      dialog.querySelector<HTMLElement>("[autofocus]") ??
      dialog.querySelector<HTMLElement>("input, textarea, select, [type=submit]");
    first?.focus();
    if (first instanceof HTMLInputElement) first.select();
    openDialogs.value = [...openDialogs.peek(), dialog];
    return () => {
      dialog.close();
      openDialogs.value = openDialogs.peek().filter((other) => other !== dialog);
    };
  }, []);
  return (
    <dialog
      ref={ref}
      class="dialog"
      aria-label={title}
      style={{ "--dialog-width": `${width}px` }}
      onCancel={(event) => (event.preventDefault(), onClose())}
      onMouseDown={(event) => {
        // A stray click must not throw away a half-filled form.
        if (event.target !== ref.current || (onSubmit && !rest.bare)) return;
        event.preventDefault();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => (event.preventDefault(), onSubmit?.())}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !onSubmit) return;
          event.preventDefault();
          event.currentTarget.requestSubmit();
        }}
      >
        {rest.bare ? (
          rest.children
        ) : (
          <>
            <div class="dialog-header row">
              <h2 class="grow">{title}</h2>
              <IconButton icon={X} label="Close dialog" onClick={onClose} />
            </div>
            <div class="dialog-body stack">
              <ErrorBoundary>{rest.children}</ErrorBoundary>
            </div>
            {footer && <div class="dialog-footer row">{footer}</div>}
          </>
        )}
      </form>
    </dialog>
  );
}

/** Renders `content` until it calls `close`, and resolves with the value passed to `close`. */
export function showDialog<T = void>(
  content: (close: (result?: T) => void) => ComponentChildren,
  parent: Element = document.body,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const holder = parent.appendChild(document.createElement("div"));
    const close = (result?: T) => {
      for (const cover of holder.children) guardBelow(cover);
      render(null, holder);
      holder.remove();
      resolve(result);
    };
    const Content = () => content(close);
    render(<Content />, holder);
  });
}
