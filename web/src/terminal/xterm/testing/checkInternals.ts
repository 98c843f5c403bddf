/** Compares our declarations with a real xterm.js, for tests/browser/test_xterm_internals.py. */
import { Terminal } from "@xterm/xterm";
import { browserCoreOf } from "../browserInternals";
import { EMULATOR_OPTIONS } from "../emulator";
import type { ColorRequest } from "../internals";

export interface Member {
  /** What `typeof` may give for it. */
  kinds: string[];
  /** Its own members, or the name of the interface that lists them. */
  shape?: string | Record<string, Member>;
  /** True for a member that we add, which xterm.js must not have. */
  ours: boolean;
}

/** The members of each interface, as web/tools/listInternals.ts prints them. */
export type Declarations = Record<string, Record<string, Member>>;

/** Opens a terminal, and lists the ways in which it differs from `declarations`. */
export async function check(declarations: Declarations, screenReaderMode: boolean) {
  // None of our patches is applied, because assigning a member would hide that it was missing.
  const xterm = new Terminal({ ...EMULATOR_OPTIONS, screenReaderMode });
  xterm.open(document.body);
  const faults: string[] = [];
  const unseen = new Set(Object.keys(declarations));

  function compare(object: object, shape: NonNullable<Member["shape"]>, path: string): void {
    if (typeof shape === "string") unseen.delete(shape);
    const members = typeof shape === "string" ? declarations[shape]! : shape;
    for (const [name, { kinds, shape: inner, ours }] of Object.entries(members)) {
      const value: unknown = Reflect.get(object, name);
      const kind = value === null ? "null" : typeof value;
      const where = `${path}.${name}`;
      if (ours) {
        if (name in object) faults.push(`${where} is ours, but xterm.js has it too`);
      } else if (!(name in object)) faults.push(`${where} is missing`);
      else if (!kinds.includes(kind)) faults.push(`${where} is ${kind}, not ${kinds.join(" or ")}`);
      else if (inner && value) compare(value, inner, where);
    }
  }

  for (const [name, sample] of Object.entries(await samplesOf(xterm))) {
    try {
      compare(sample()!, name, name);
    } catch (error) {
      faults.push(`${name} cannot be sampled: ${String(error)}`);
    }
  }
  return [...faults, ...[...unseen].map((name) => `${name} has no sample in checkInternals.ts`)];
}

/** A real object for each interface that is no other's property, such as a method's result. */
async function samplesOf(xterm: Terminal): Promise<Record<string, () => object | undefined>> {
  const core = browserCoreOf(xterm);
  const link = "\x1b]8;;https://example.org\x1b\\a\x1b]8;;\x1b\\";
  await new Promise<void>((parsed) => xterm.write(link, parsed));
  // xterm.js creates some members only when they are first needed.
  xterm.select(0, 0, 1);
  xterm.registerMarker();
  const firstLine = () => core._bufferService.buffer.lines.get(0);
  return {
    TerminalWithCore: () => xterm,
    BrowserCore: () => core,
    CharacterSize: () => core._charSizeService._measureStrategy.measure(),
    EncodedKey: () => core._keyboardService.evaluateKeyDown({ key: "Enter", keyCode: 13 }),
    Attributes: () => core._inputHandler.getAttrData(),
    OneParam: () => core._inputHandler._parser._params,
    Line: firstLine,
    LinkData: () => core._oscLinkService.getLinkData(firstLine().getExtended(0).urlId),
    Marker: () => core._bufferService.buffer.markers[0],
    Disposable: () => core.optionsService.onSpecificOptionChange("theme", () => {}),
    ColorRequest() {
      let request: ColorRequest | undefined;
      core._inputHandler._onColor.fire = (requests) => (request = requests[0]);
      core._inputHandler.parse("\x1b]4;1;#123456\x07");
      return request;
    },
  };
}
