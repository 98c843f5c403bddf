/**
 * A build step that makes a font of box-drawing characters and blocks which reach past their cell.
 * Without a GPU, xterm.js draws these from a font, and rows taller than the font would show gaps.
 * A row clips what reaches past it, so the lines meet at any line height.
 */
import { readFileSync } from "node:fs";
import opentype from "opentype.js";
import type { Plugin } from "vite";

const SOURCE = "node_modules/dejavu-fonts-ttf";
const [FIRST, LAST] = [0x2500, 0x259f];
/** Dashes, diagonals and shades, whose pattern would be distorted. */
const PATTERNED = /[┄-┋╌-╏╱-╳░-▓]/;
/** How far a stroke reaches past its cell, in ems. */
const OVERSHOOT = { x: 0.03, y: 1 };

function buildFont(): ArrayBuffer {
  const file = readFileSync(`${SOURCE}/ttf/DejaVuSansMono.ttf`);
  const source = opentype.parse(new Uint8Array(file).buffer);
  const { unitsPerEm, ascender, descender } = source;
  const { advanceWidth } = source.charToGlyph("█");
  const cell = source.charToGlyph("█").path.getBoundingBox();
  const near = unitsPerEm / 50;
  const extend = (value: number, low: number, high: number, ems: number) =>
    Math.round(value + ems * unitsPerEm * (value > high - near ? 1 : value < low + near ? -1 : 0));

  const glyphs = [new opentype.Glyph({ name: ".notdef", advanceWidth, path: new opentype.Path() })];
  for (let unicode = FIRST; unicode <= LAST; unicode++) {
    const character = String.fromCodePoint(unicode);
    const { path } = source.charToGlyph(character);
    for (const point of PATTERNED.test(character) ? [] : path.commands) {
      if (point.type === "Z") continue;
      point.x = extend(point.x, cell.x1, cell.x2, OVERSHOOT.x);
      point.y = extend(point.y, cell.y1, cell.y2, OVERSHOOT.y);
    }
    glyphs.push(
      new opentype.Glyph({ name: `uni${unicode.toString(16)}`, unicode, advanceWidth, path }),
    );
  }
  const names = { familyName: "Moorage Box Drawing", styleName: "Regular" };
  return new opentype.Font({ ...names, unitsPerEm, ascender, descender, glyphs }).toArrayBuffer();
}

export function bundleBoxFont(): Plugin {
  return {
    name: "bundle-box-font",
    config: () => ({ build: { rolldownOptions: { external: ["/box-drawing.otf"] } } }),
    generateBundle() {
      const licence = readFileSync(`${SOURCE}/LICENSE`);
      this.emitFile({
        type: "asset",
        fileName: "box-drawing.otf",
        source: new Uint8Array(buildFont()),
      });
      this.emitFile({ type: "asset", fileName: "licences/box-drawing.txt", source: licence });
    },
  };
}
