// The patterns, glyphs and outlines that mark a cell, on the board and in its legend alike.

import { clamp, svg } from "./dom.js";

// In the order of Kind and Flag in model.py.
export const KINDS = [
  { name: "PIXEL" },
  { name: "PADDING", label: "padding", tile: "M-2 2l4-4M0 8l8-8M6 10l4-4" },
  { name: "OVERHANG", label: "past the padding", tile: "M0 8l8-8M0 0l8 8" },
  { name: "HOLE", label: "hole between pixels", tile: "M3.2 4h1.6M4 3.2v1.6" },
  { name: "UNDEFINED", label: "undefined", tile: "M-2 6l4 4M0 0l8 8M6-2l4 4", alarming: true },
  { name: "UNWRITTEN", label: "never written", tile: "M0 2h8M0 6h8" },
  { name: "UNKNOWN", label: "not known", tile: "M4 0v8" },
  { name: "ABSENT" },
];
export const ABSENT = KINDS.length - 1;

// Each shape is drawn in a square of side `s` at a cell's top right corner.
export const FLAGS = [
  { name: "NONE" },
  {
    name: "UNREAD",
    label: "no window reads it",
    shape: (s) => `m${-s} 2l${s - 2} ${s - 2}m0 ${2 - s}l${2 - s} ${s - 2}`,
    stroked: true,
  },
  {
    name: "WRONG",
    label: "differs",
    shape: (s) => `v${s + 2}l${-s - 2} ${-s - 2}z`,
    alarming: true,
  },
  {
    name: "SHARED",
    label: "shared",
    shape: (s) => `m${-s / 2 - 1} 1l${s / 2} ${s / 2}l${-s / 2} ${s / 2}l${-s / 2} ${-s / 2}z`,
  },
  {
    name: "REPEATED",
    label: "repeated",
    shape: (s) => `m${-s} 2h${s - 2}v${s - 2}h${2 - s}z`,
    stroked: true,
  },
];
export const UNREAD = FLAGS.findIndex(({ name }) => name === "UNREAD");

const OUTLINE_DASHES = ["", "2 3", "8 3 2 3"];

export function patterns(theme) {
  const tiles = KINDS.filter((kind) => kind.tile).map(({ name, tile, alarming }) =>
    svg(
      "pattern",
      { id: `padscope-${name}`, width: 8, height: 8, patternUnits: "userSpaceOnUse" },
      svg("path", { d: tile, stroke: alarming ? theme.stray : theme.faint, opacity: 0.75 }),
    ),
  );
  return svg("defs", {}, tiles);
}

export function kindMark(kind, d) {
  return svg("path", { d, fill: `url(#padscope-${kind.name})`, "data-kind": kind.name });
}

export function flagMark(flag, corners, cell, theme) {
  const d = corners.map(
    ([x, y]) => `M${x + cell - 1} ${y + 1}${flag.shape(clamp(cell / 3.6, 6, 10))}`,
  );
  const colour = flag.alarming ? theme.stray : theme.muted;
  const paint = flag.stroked
    ? { fill: "none", stroke: colour, "stroke-width": 1.4 }
    : { fill: colour };
  return svg("path", { d: d.join(""), "data-flag": flag.name, ...paint });
}

export function outlineMark(index, d, theme) {
  const dashes = OUTLINE_DASHES[index % OUTLINE_DASHES.length];
  const stroke = { stroke: theme.ink, "stroke-width": 1.6, "stroke-dasharray": dashes };
  return svg("path", { d, fill: "none", ...stroke });
}

export function outlineLabels(panels) {
  return [...new Set(panels.flatMap((panel) => panel.outlines.map((outline) => outline.label)))];
}
