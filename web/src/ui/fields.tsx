/** Labelled form fields. Each takes a `value` and reports the new one to `onValue`. */
import type { ComponentChildren, InputHTMLAttributes, TextareaHTMLAttributes } from "preact";
import { useId } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: ComponentChildren;
  error?: string | null;
}

interface Wiring {
  id: string;
  "aria-describedby": string | undefined;
  "aria-invalid": boolean;
}

/** A label, a hint and an error around any control, which spreads `wiring` onto itself. */
function Field(props: Labelled & { children: (wiring: Wiring) => ComponentChildren }) {
  const id = useId();
  const note = props.error ?? props.hint;
  return (
    <div class="field">
      <label class="field-label" for={id}>
        {props.label}
      </label>
      {props.children({
        id,
        "aria-describedby": note ? `${id}-note` : undefined,
        "aria-invalid": !!props.error,
      })}
      {note && (
        <div
          id={`${id}-note`}
          class={props.error ? "field-error" : "field-hint"}
          role={props.error ? "alert" : undefined}
        >
          {note}
        </div>
      )}
    </div>
  );
}

interface TextProps extends Labelled {
  value: string;
  onValue: (value: string) => void;
  mono?: boolean;
}

type InputExtras = Pick<
  InputHTMLAttributes<HTMLInputElement>,
  "placeholder" | "autofocus" | "required" | "disabled" | "onKeyDown" | "onBlur" | "inputMode"
> & { type?: "text" | "password" | "number" | "url"; min?: number; max?: number; list?: string };

export function TextField(props: TextProps & InputExtras) {
  const { label, hint, error, onValue, mono, ...rest } = props;
  return (
    <Field label={label} hint={hint} error={error}>
      {(wiring) => (
        <input
          class={mono ? "input mono" : "input"}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onValue(event.currentTarget.value)}
          {...wiring}
          {...(rest as object)}
        />
      )}
    </Field>
  );
}

type AreaExtras = Pick<
  TextareaHTMLAttributes<HTMLTextAreaElement>,
  "placeholder" | "autofocus" | "required" | "disabled" | "onKeyDown" | "rows"
>;

export function TextArea({ label, hint, error, onValue, mono, ...rest }: TextProps & AreaExtras) {
  return (
    <Field label={label} hint={hint} error={error}>
      {(wiring) => (
        <textarea
          class={mono ? "input mono" : "input"}
          rows={4}
          onInput={(event) => onValue(event.currentTarget.value)}
          {...wiring}
          {...rest}
        />
      )}
    </Field>
  );
}

interface SelectProps<T> extends Labelled {
  value: T;
  onValue: (value: T) => void;
  options: readonly { value: T; label: string }[];
}

export function Select<T extends string>({ value, onValue, options, ...rest }: SelectProps<T>) {
  return (
    <Field {...rest}>
      {(wiring) => (
        <select
          class="input"
          value={value}
          onChange={(event) => onValue(event.currentTarget.value as T)}
          {...wiring}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox(props: {
  label: ComponentChildren;
  value: boolean;
  onValue: (value: boolean) => void;
  disabled?: boolean;
}) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={props.value}
        disabled={props.disabled}
        onChange={(event) => props.onValue(event.currentTarget.checked)}
      />
      <span>{props.label}</span>
    </label>
  );
}
