/** The three standard dialogs: confirm, choose one of several, and enter text. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";
import { Dialog, showDialog } from "./Dialog";
import { TextArea, TextField } from "./fields";
import { FormDialog } from "./FormDialog";

const MAX_ITEMS_NAMED = 12;

interface Question {
  title: string;
  message?: ComponentChildren;
  /** The things that the answer will affect, listed one to a line. */
  items?: readonly string[];
}

interface Choice<T> {
  value: T;
  label: string;
  variant?: "default" | "primary" | "danger";
}

/** The last choice has the focus. Resolves with `undefined` if the user cancels. */
export function choose<T>(question: Question & { choices: Choice<T>[] }): Promise<T | undefined> {
  const { title, message, items = [], choices } = question;
  const unnamed = items.length - MAX_ITEMS_NAMED;
  return showDialog<T>((close) => (
    <Dialog
      title={title}
      onClose={() => close()}
      footer={
        <>
          <Button onClick={() => close()}>Cancel</Button>
          {choices.map((choice) => (
            <Button
              key={choice.label}
              variant={choice.variant}
              guarded
              autofocus={choice === choices.at(-1)}
              onClick={() => close(choice.value)}
            >
              {choice.label}
            </Button>
          ))}
        </>
      }
    >
      {message && <div>{message}</div>}
      {items.length > 0 && (
        <ul class="dialog-items">
          {items.slice(0, MAX_ITEMS_NAMED).map((item) => (
            <li>{item}</li>
          ))}
          {unnamed > 0 && <li class="muted">and {unnamed} more</li>}
        </ul>
      )}
    </Dialog>
  ));
}

export async function confirm(
  question: Question & { confirmLabel: string; danger?: boolean },
): Promise<boolean> {
  const variant = question.danger ? "danger" : "primary";
  const choices = [{ value: true, label: question.confirmLabel, variant } as const];
  return (await choose({ ...question, choices })) ?? false;
}

interface PromptOptions {
  title: string;
  label: string;
  value?: string;
  hint?: string;
  placeholder?: string;
  confirmLabel?: string;
  multiline?: boolean;
  /** Runs before the dialog closes. If it throws, the dialog stays and shows why. */
  submit?: (value: string) => unknown;
}

/** Asks for text. Resolves with `undefined` if the user cancels. */
export function prompt(options: PromptOptions): Promise<string | undefined> {
  return showDialog<string>((close) => <Prompt {...options} close={close} />);
}

function Prompt({ close, ...options }: PromptOptions & { close: (value?: string) => void }) {
  const [value, setValue] = useState(options.value ?? "");
  const submit = async () => {
    await options.submit?.(value);
    close(value);
  };
  const Input = options.multiline ? TextArea : TextField;
  return (
    <FormDialog
      title={options.title}
      submitLabel={options.confirmLabel ?? "Save"}
      submit={submit}
      onClose={() => close()}
    >
      <Input
        label={options.label}
        hint={options.hint}
        placeholder={options.placeholder}
        value={value}
        onValue={setValue}
      />
    </FormDialog>
  );
}
