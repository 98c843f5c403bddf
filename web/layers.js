/** The layers of `src`, and the ESLint rules that keep imports running from the top down. */
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath, URL } from "node:url";

/**
 * A folder may import only from the lines below its own, so folders on one line cannot import
 * each other. `src/main.tsx` is above them all.
 */
const LAYERS = [
  ["app"], // The frame: the desktop and phone screens, banners, the URL and the title.
  ["features/*"], // One folder for each feature.
  ["features/commands"], // The New task dialog, which the welcome screen opens.
  ["features/landing"], // Landing several worktrees, which the fleet view starts.
  ["features/keep"], // The Keep dialog, which the review opens.
  ["features/conversation"], // Conversations, and the replies that other features show.
  ["features/diff"], // The diff viewer.
  ["features/checks"], // The result of a check, which other features show.
  ["features/projects"], // Features that others build on. Only their index may be imported.
  ["canvas"], // Terminals as tiles on a plane.
  ["layout", "sidebar"], // Tabs, splits and the floating terminal; the tree of terminals.
  ["panes"], // A terminal with its header and its panels.
  ["operations"], // What a user can do to terminals, as menus and actions.
  ["palette"], // The command palette.
  ["widgets"], // Small components that know about terminals, hosts and actions.
  ["shortcuts"], // Key bindings.
  ["workspace"], // The page's state, the functions that change it, and what features register.
  ["terminal"], // Views: terminals drawn with xterm.js.
  ["link"], // The connection to the hub.
  ["ui", "protocol"], // General components; the protocol's types.
];

const SRC = fileURLToPath(new URL("src", import.meta.url));

function foldersUnder(parent) {
  return readdirSync(join(SRC, parent), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(parent, entry.name))
    .flatMap((folder) => [folder, ...foldersUnder(folder)]);
}

const isFeature = (folder) => folder.startsWith("features/");

/** The top-level folder, or the feature, that `folder` is part of. */
const moduleOf = (folder) => folder.split("/", isFeature(folder) ? 2 : 1).join("/");

function lineOf(module) {
  const listed = LAYERS.flat().includes(module) || !isFeature(module) ? module : "features/*";
  const line = LAYERS.findIndex((modules) => modules.includes(listed));
  if (line < 0) throw new Error(`Add src/${module} to LAYERS in web/layers.js.`);
  return line;
}

const folders = foldersUnder("").filter((folder) => folder !== "features");
const modules = [...new Set(folders.map(moduleOf))];

/** The import paths that a file directly inside `folder` may not use. */
function forbiddenIn(folder) {
  const own = moduleOf(folder);
  return modules.flatMap((other) => {
    if (other === own) return [];
    // By the shortest path, or by way of `src`.
    const paths = [relative(folder, other), join(relative(folder, "."), other)];
    const start = `^(${paths.join("|").replaceAll(".", "\\.")})`;
    if (lineOf(other) <= lineOf(own)) {
      const message = `${own} may import only the layers below it. See web/layers.js.`;
      return { regex: `${start}(/|$)`, message };
    }
    const message = `Import ${other} through its index.`;
    return isFeature(other) ? { regex: `${start}/`, message } : [];
  });
}

export const layerRules = folders.map((folder) => ({
  files: [`src/${folder}/*.{ts,tsx}`],
  rules: { "no-restricted-imports": ["error", { patterns: forbiddenIn(folder) }] },
}));
