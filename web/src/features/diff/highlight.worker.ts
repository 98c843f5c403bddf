/** Finds syntax colours in a worker, so that a long file never holds up scrolling. */
import dart from "highlight.js/lib/languages/dart";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import elixir from "highlight.js/lib/languages/elixir";
import haskell from "highlight.js/lib/languages/haskell";
import nix from "highlight.js/lib/languages/nix";
import protobuf from "highlight.js/lib/languages/protobuf";
import scala from "highlight.js/lib/languages/scala";
import { common, createLowlight } from "lowlight";
import type { LineColors } from "./patchLines";

export interface ColorRequest {
  id: number;
  path: string;
  lines: string[];
}

const extra = { dart, dockerfile, elixir, haskell, nix, protobuf, scala };
const lowlight = createLowlight({ ...common, ...extra });
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], python: ["pyi"], ini: ["cfg"] });

type SyntaxNode = ReturnType<typeof lowlight.highlight>["children"][number];

function colorsOf({ path, lines }: ColorRequest): LineColors[] {
  // The extension, or the whole name of a file such as `Makefile`.
  const language = path.split(/[./]/).at(-1)!.toLowerCase();
  if (!lowlight.registered(language)) return [];
  const colors: [number, string][][] = [[]];
  const visit = (node: SyntaxNode, scope: string): void => {
    if (node.type === "element") {
      const [name = ""] = node.properties.className as string[];
      for (const child of node.children) visit(child, name.replace("hljs-", ""));
    } else if (node.type === "text") {
      node.value.split("\n").forEach((text, index) => {
        if (index) colors.push([]);
        if (text) colors.at(-1)!.push([text.length, scope]);
      });
    }
  };
  for (const node of lowlight.highlight(language, lines.join("\n")).children) visit(node, "");
  return colors;
}

addEventListener("message", ({ data }: MessageEvent<ColorRequest>) => {
  postMessage({ id: data.id, colors: colorsOf(data) });
});
