/** The fonts that the user chose, and what is wrong with them on this device. */

const GENERIC_FAMILIES = new Set(["monospace", "ui-monospace"]);
const BUNDLED_NAME = /^JetBrains Mono( Variable)?$/i;

/** The names in a list such as `"Fira Code", monospace`. */
function fontNames(setting: string): string[] {
  return setting
    .replace(/\s+/g, " ")
    .split(",")
    .map((name) => name.trim().replace(/^(["'])(.*)\1$/, "$2"))
    .filter(Boolean);
}

const asCss = (name: string): string => (GENERIC_FAMILIES.has(name) ? name : JSON.stringify(name));

/** The chosen fonts as entries of a CSS `font-family`. */
export const fontFamilies = (setting: string): string[] => fontNames(setting).map(asCss);

/** Says so if the first choice is not on this device, or would not line up in columns. */
export function fontWarning(setting: string): string | undefined {
  const names = fontNames(setting);
  const context = names.length ? document.createElement("canvas").getContext("2d") : null;
  if (!context) return undefined;
  const width = (families: string, text: string): number => {
    context.font = `40px ${families}`;
    return context.measureText(text).width;
  };
  // A page cannot list the device's fonts. A missing one measures as whatever follows it.
  const installed = (name: string): boolean =>
    width(`${asCss(name)}, serif`, "iiiiWm") === width(`${asCss(name)}, monospace`, "iiiiWm");
  const used = names.find((name) => BUNDLED_NAME.test(name) || installed(name));
  if (used !== names[0]) {
    return `The font “${names[0]}” is not on this device, so terminals use ${used ?? "JetBrains Mono"}.`;
  }
  if (!used || BUNDLED_NAME.test(used)) return undefined;
  const even = Math.abs(width(asCss(used), "iiii") - width(asCss(used), "WWWW")) < 1;
  return even ? undefined : `The font “${used}” is not monospace, so columns will not line up.`;
}
