/**
 * Plays output into headless xterm.js and describes its state, for tests/screen/judge.py. Each line
 * of input is a JSON list of plays, and each line of output holds their descriptions.
 */

import { createInterface } from "node:readline";
import { Terminal } from "@xterm/headless";
import { installEmulator, EMULATOR_OPTIONS } from "../src/terminal/xterm/emulator";
import { describe, type Description } from "../src/terminal/xterm/testing/describe";

/** Output in base64, a new size, a new limit on history, or null for "describe it now". */
type Step = string | [number, number] | number | null;

interface Play {
  size: [number, number];
  steps: Step[];
  /** If true, uses xterm.js without our emulator, as a stand-in for any other terminal. */
  stock: boolean;
}

const HISTORY = 20_000;
const CLIPBOARD = 52;

async function play({ size: [cols, rows], steps, stock }: Play): Promise<Description[]> {
  const options = { ...EMULATOR_OPTIONS, logLevel: "off", scrollback: HISTORY } as const;
  const terminal = new Terminal({ ...options, cols, rows });
  const emulator = stock ? undefined : installEmulator(terminal);
  const write = (bytes: Uint8Array, done?: () => void) => (emulator ?? terminal).write(bytes, done);
  const afterWrites = (action: () => void) => write(new Uint8Array(), action);

  let raised: string[] = [];
  terminal.onData((data) => raised.push(`reply ${data}`));
  terminal.onBell(() => raised.push("bell"));
  terminal.parser.registerOscHandler(CLIPBOARD, (text) => raised.push(`clipboard ${text}`) > 0);

  const descriptions: Description[] = [];
  const report = () => {
    descriptions.push(structuredClone({ ...describe(terminal, emulator), raised }));
    raised = [];
  };
  for (const step of steps) {
    if (step === null) afterWrites(report);
    else if (typeof step === "string") write(Buffer.from(step, "base64"));
    else if (typeof step === "number") afterWrites(() => (terminal.options.scrollback = step));
    else (emulator ?? terminal).resize(...step);
  }
  await new Promise<void>((resolve) => afterWrites(resolve));
  emulator?.dispose();
  terminal.dispose();
  return descriptions;
}

for await (const line of createInterface({ input: process.stdin })) {
  const plays = JSON.parse(line) as Play[];
  console.log(JSON.stringify(await Promise.all(plays.map(play))));
}
