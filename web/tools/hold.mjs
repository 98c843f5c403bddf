// For the benchmarks: holds COUNT headless terminals that have read LOG, until its input ends.
import { readFileSync } from "node:fs";
import process from "node:process";
import headless from "@xterm/headless";

const [log, ...numbers] = process.argv.slice(2);
const [count, cols, rows, scrollback] = numbers.map(Number);
const output = readFileSync(log);
const held = [];
while (held.length < count) {
  const terminal = new headless.Terminal({ cols, rows, scrollback, convertEol: true });
  await new Promise((parsed) => terminal.write(output, parsed));
  held.push(terminal);
}
globalThis.gc();
process.stdout.write("ready\n");
process.stdin.on("end", () => held.forEach((terminal) => terminal.dispose())).resume();
