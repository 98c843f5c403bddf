import { expect, test } from "vitest";
import labels from "../../../tests/core/label_vectors.json";
import type { Terminal } from "../protocol/generated";
import { liveWork, terminalLabel } from "./describe";

const front = (...argv: string[]) => ({ foreground: { pid: 7, name: argv[0], argv } });
const agent = (state: string) => ({ agent: { name: "helper", state } });
const shell = { argv: [], title: "", pid: 1, running: true, lifetime: "durable", ...front("zsh") };
const terminal = (fields: object) => ({ ...shell, ...fields }) as unknown as Terminal;

test.each(labels as [object, string][])("%j is called %s", (fields, label) => {
  const unnamed = terminal({ foreground: null, cwd: "/work/shop", ...fields });
  expect(terminalLabel(unnamed)).toBe(label);
});

test.each([
  ["a shell at its prompt", front("bash", "-l"), null],
  ["a script", front("bash", "deploy.sh"), "Running bash"],
  ["an editor", front("vim"), "Running vim"],
  ["a working agent", agent("working"), "Working"],
  ["an agent in an unknown state", agent("unknown"), "State unknown"],
  ["an idle agent that can be reopened", agent("idle"), null],
  ["one that failed", { agent: { state: "idle", reason: "error" } }, null],
  ["one that cannot", { ...agent("idle"), lifetime: "ephemeral" }, "Idle, and not stored"],
  ["a program that has ended", { running: false, exit_code: 1 }, null],
])("the live work of %s", (_, fields, work) => expect(liveWork(terminal(fields))).toBe(work));
