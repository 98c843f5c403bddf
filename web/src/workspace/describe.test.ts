import { expect, test } from "vitest";
import type { Terminal } from "../protocol/generated";
import { liveWork, terminalLabel } from "./describe";

const front = (...argv: string[]) => ({ foreground: { pid: 7, name: argv[0], argv } });
const agent = (state: string) => ({ agent: { name: "helper", state } });
const shell = { argv: [], title: "", pid: 1, running: true, lifetime: "durable", ...front("zsh") };
const terminal = (fields: object) => ({ ...shell, ...fields }) as unknown as Terminal;

test.each([
  [{ name: "build", title: "make" }, "build"],
  [{ title: "✳ Fix the cart" }, "Fix the cart"],
  [{ title: "me@box: ~/shop" }, "zsh"],
  [agent("idle"), "helper"],
  [{ foreground: null, argv: ["/usr/bin/top"] }, "top"],
])("%j is called %s", (fields, label) => expect(terminalLabel(terminal(fields))).toBe(label));

test.each([
  ["a shell at its prompt", front("bash", "-l"), null],
  ["a script", front("bash", "deploy.sh"), "Running bash"],
  ["an editor", front("vim"), "Running vim"],
  ["a working agent", agent("working"), "Working"],
  ["an agent in an unknown state", agent("unknown"), "State unknown"],
  ["an idle agent that can be reopened", agent("idle"), null],
  ["one that cannot", { ...agent("idle"), lifetime: "ephemeral" }, "Idle, and not stored"],
  ["a program that has ended", { running: false, exit_code: 1 }, null],
])("the live work of %s", (_, fields, work) => expect(liveWork(terminal(fields))).toBe(work));
