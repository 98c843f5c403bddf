/** A dialog with a form to submit. If submitting fails, it stays open and shows the error. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Banner, messageOf } from "./states";

interface Props {
  title: string;
  submitLabel: string;
  /** This function must close the dialog when it succeeds. */
  submit: () => Promise<unknown>;
  onClose: () => void;
  disabled?: boolean;
  width?: number;
  children: ComponentChildren;
}

export function FormDialog({ submit, submitLabel, disabled, children, ...dialog }: Props) {
  const [error, setError] = useState<string | null>(null);
  const [busy, setBusy] = useState(false);
  const send = () => {
    if (busy || disabled) return;
    setBusy(true);
    setError(null);
    void submit()
      .catch((failure: unknown) => setError(messageOf(failure)))
      .finally(() => setBusy(false));
  };
  return (
    <Dialog
      {...dialog}
      onSubmit={send}
      footer={
        <>
          <Button onClick={() => dialog.onClose()}>Cancel</Button>
          <Button type="submit" variant="primary" busy={busy} disabled={disabled}>
            {submitLabel}
          </Button>
        </>
      }
    >
      {children}
      {error && <Banner tone="danger">{error}</Banner>}
    </Dialog>
  );
}

/** A form's values, and the props that tie a field to one of them. */
export function useForm<Values extends object>(initial: () => Values) {
  const [values, setValues] = useState(initial);
  const field = <Key extends keyof Values>(key: Key) => ({
    value: values[key],
    onValue: (value: Values[Key]) => setValues((last) => ({ ...last, [key]: value })),
  });
  return [values, field] as const;
}
