/**
 * A bar of the keys that a phone's keyboard lacks. Keys are sent by name, and the host encodes them
 * for the program's current modes.
 */
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { call } from "../link";
import { attempt } from "../ui";

const ICON_KEYS = [
  ["left", "Left", ArrowLeft],
  ["down", "Down", ArrowDown],
  ["up", "Up", ArrowUp],
  ["right", "Right", ArrowRight],
  ["enter", "Enter", CornerDownLeft],
] as const;
/** Letters offered while Ctrl is on. Some keyboards send nothing until a whole word is typed. */
const CTRL_LETTERS = [..."cdzlraeo"];

function Key(props: {
  label?: string;
  pressed?: boolean;
  run: () => void;
  children: ComponentChildren;
}) {
  return (
    <button
      type="button"
      aria-label={props.label}
      aria-pressed={props.pressed}
      // Taking the focus from the terminal would close the keyboard.
      onMouseDown={(event) => event.preventDefault()}
      onClick={props.run}
    >
      {props.children}
    </button>
  );
}

export function KeyBar({ terminal }: { terminal: string }) {
  const [ctrl, setCtrl] = useState(false);
  const send = (key: string) => {
    setCtrl(false);
    void attempt(call("terminal.send", { terminal, keys: [key] }));
  };
  const press = (key: string) => () => send(ctrl ? `ctrl-${key}` : key);

  useLayoutEffect(() => {
    if (!ctrl) return;
    const take = (event: Event, text: string | null) => {
      if (text?.length !== 1 || !event.cancelable || !(event.target as Element).closest(".xterm"))
        return;
      event.preventDefault();
      event.stopPropagation();
      listening.abort();
      send(`ctrl-${text}`);
    };
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    addEventListener("keydown", (event) => take(event, event.key), options);
    addEventListener("beforeinput", (event) => take(event, event.data), options);
    return () => listening.abort();
  }, [ctrl, terminal]);

  return (
    <div class="key-bar" role="group" aria-label="Keys">
      {ctrl && (
        <div class="key-row key-letters">
          {CTRL_LETTERS.map((letter) => (
            <Key key={letter} label={`Ctrl+${letter.toUpperCase()}`} run={press(letter)}>
              ^{letter.toUpperCase()}
            </Key>
          ))}
        </div>
      )}
      <div class="key-row">
        <Key run={press("escape")}>Esc</Key>
        <Key run={press("tab")}>Tab</Key>
        <Key label="Shift+Tab" run={press("shift-tab")}>
          ⇧Tab
        </Key>
        <Key pressed={ctrl} run={() => setCtrl(!ctrl)}>
          Ctrl
        </Key>
        {ICON_KEYS.map(([key, label, Icon]) => (
          <Key key={key} label={label} run={press(key)}>
            <Icon size={16} />
          </Key>
        ))}
      </div>
    </div>
  );
}
