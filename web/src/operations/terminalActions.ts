/** The actions that start terminals, operate on the active one, and switch between them. */
import { Ellipsis, EyeOff, Plus, Sun } from "lucide-preact";
import { terminals } from "../link";
import { showMenu } from "../ui";
import { orderedTerminals } from "../workspace/derived";
import { newTerminal, wakeTerminals } from "../workspace/lifecycle";
import {
  activeId,
  activeTerminal,
  currentPage,
  openTerminal,
  recentIds,
} from "../workspace/navigation";
import { registerAction } from "../workspace/registry";
import { askNewTerminal } from "./NewTerminalDialog";
import { operations, terminalMenu } from "./operations";

const asleep = () => terminals.value.filter(({ state }) => state === "sleeping");

const lastUsed = () =>
  recentIds.value.find(
    (id) => id !== activeId.value && terminals.value.some((one) => one.id === id),
  );

export function installTerminalActions(): void {
  registerNewTerminalActions();
  registerOperations();
  registerSwitching();
}

function registerNewTerminalActions(): void {
  registerAction({
    id: "terminal.new",
    title: "New terminal",
    icon: Plus,
    shortcut: "Leader T",
    keywords: "shell tab",
    run: () => newTerminal(),
  });
  registerAction({
    id: "terminal.new_ephemeral",
    title: "New ephemeral terminal",
    icon: EyeOff,
    keywords: "private not stored",
    run: () => newTerminal({ lifetime: "ephemeral" }),
  });
  registerAction({
    id: "terminal.new_with",
    title: "New terminal with options…",
    icon: Plus,
    keywords: "program folder host",
    run: askNewTerminal,
  });
}

function registerOperations(): void {
  for (const { run, applies = () => true, ...action } of operations) {
    registerAction({
      ...action,
      when: () => !!activeTerminal.value && !currentPage.value && applies(activeTerminal.value),
      run: () => run(activeTerminal.value!, [activeTerminal.value!]),
    });
  }

  registerAction({
    id: "terminal.menu",
    title: "Terminal menu",
    icon: Ellipsis,
    shortcut: "Leader M",
    when: () => !!activeId.value && !currentPage.value,
    run() {
      const pane = document.querySelector("main [data-active]") ?? document.querySelector("main")!;
      const { x, y } = pane.getBoundingClientRect();
      showMenu({ x: x + 8, y: y + 32 }, terminalMenu([activeTerminal.value!]));
    },
  });
  registerAction({
    id: "terminal.wake_all",
    title: "Wake all sleeping terminals",
    icon: Sun,
    when: () => asleep().length > 0,
    run: () => wakeTerminals(asleep()),
  });
}

function registerSwitching(): void {
  for (const [step, word, key] of [
    [1, "next", "J"],
    [-1, "previous", "K"],
  ] as const) {
    registerAction({
      id: `terminal.${word}`,
      title: `Go to ${word} terminal`,
      shortcut: `Leader ${key}`,
      family: "Next, previous terminal",
      when: () => orderedTerminals.value.length > 1,
      run() {
        const all = orderedTerminals.value;
        const at = all.findIndex(({ id }) => id === activeId.value);
        openTerminal(all.at((at + step) % all.length)!.id);
      },
    });
  }

  registerAction({
    id: "terminal.last",
    title: "Go to last used terminal",
    shortcut: "Leader L",
    family: "Last used terminal",
    when: () => !!lastUsed(),
    run: () => openTerminal(lastUsed()!),
  });
}
