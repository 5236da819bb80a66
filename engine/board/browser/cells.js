// Everything that is drawn over the colours and does not move: patterns, numbers and labels.

import { drawBrackets } from "./brackets.js";
import { clamp, rectangle, shortened, svg, textWidth } from "./dom.js";
import { drawFaintFans } from "./fans.js";
import {
  ABSENT,
  FLAGS,
  KINDS,
  UNREAD,
  flagMark,
  kindMark,
  outlineLabels,
  outlineMark,
  patterns,
} from "./marks.js";
import { SLICE_GAP, cornerOf } from "./places.js";
import { SUBTITLE_FONT, TITLE_FONT } from "./theme.js";

const SMALLEST_TEXT = 7.5;
const TEXT_SHARE = 0.88; // of a cell's width, so that neighbouring numbers do not run together

function cornersWith(place, codes, wanted) {
  return (codes ?? []).flatMap((code, cell) => (code === wanted ? [cornerOf(place, cell)] : []));
}

function squares(corners, side) {
  return corners.map(([x, y]) => rectangle(x, y, side, side)).join("");
}

// Lines between cells, heavier between blocks, and widest where coordinates are left out.
function rules(place, theme) {
  const { panel, cell, slices, sliceWidth, sliceHeight } = place;
  const lines = { cell: "", block: "", gap: "" };
  [panel.rows, panel.columns].forEach((coordinates, axis) => {
    for (let i = 1; i < coordinates.length; i++) {
      const atBlock = panel.blocks && i % panel.blocks[axis] === 0;
      const weight = coordinates[i] - coordinates[i - 1] > 1 ? "gap" : atBlock ? "block" : "cell";
      for (const [x, y] of slices)
        lines[weight] += axis
          ? `M${x + i * cell} ${y}v${sliceHeight}`
          : `M${x} ${y + i * cell}h${sliceWidth}`;
    }
  });
  const thin = cell < 7 ? 0 : cell < 24 ? 1 : 2;
  return [
    svg("path", { d: lines.cell, stroke: theme.paper, "stroke-width": thin }),
    svg("path", {
      d: lines.block + lines.gap,
      stroke: theme.paper,
      "stroke-width": thin && thin + 3,
    }),
    svg("path", { d: lines.block, stroke: theme.faint, "stroke-width": Math.min(thin, 1) }),
    svg("path", {
      d: lines.gap,
      stroke: theme.muted,
      "stroke-width": Math.min(thin, 1),
      "stroke-dasharray": "1 3",
    }),
  ];
}

// Each cell's text and type size, or null if one of them would be too small to read.
function fittedTexts({ panel, cell }, texts, digit) {
  const largest = clamp(cell * 0.42, SMALLEST_TEXT, 17);
  const digitsIn = (text) => Math.max(text.length - (text.includes(".") ? 0.5 : 0), 2);
  const shown = texts.map((text, index) => (panel.kinds?.[index] === ABSENT ? "" : text));
  const filling = shown.map((text) => (cell - 2) / (digit * digitsIn(text)));
  if (filling.some((size) => size < SMALLEST_TEXT)) return null;
  return shown.map((text, i) => [text, clamp(TEXT_SHARE * filling[i], SMALLEST_TEXT, largest)]);
}

// A panel has numbers in all of its cells or in none, since a blank among numbers looks empty.
function numbers(place, theme) {
  const { panel, cell } = place;
  const digit = textWidth("0", `100px ${theme.font}`) / 100;
  const tagged = panel.tags && cell >= 30;
  const texts =
    fittedTexts(place, panel.text, digit) ?? fittedTexts(place, panel.briefText ?? [], digit);
  const marks = (texts ?? []).map(([text, size], index) => {
    const [x, y] = cornerOf(place, index);
    const position = { x: x + cell / 2, y: y + cell / 2 + size * 0.35 + (tagged ? 3 : 0) };
    return (
      text && svg("text", { ...position, "font-size": size.toFixed(1), "data-cell": index }, text)
    );
  });
  const tags = (tagged ? panel.tags : []).map((tag, index) => {
    const [x, y] = cornerOf(place, index);
    const size = Math.min(10, (cell - 6) / (digit * tag.length));
    return tag && svg("text", { x: x + 3, y: y + 11, "font-size": size }, tag);
  });
  return [
    svg("g", { class: "board-lettering", fill: theme.ink, "text-anchor": "middle" }, marks),
    svg("g", { class: "board-lettering", fill: theme.ink, opacity: 0.7 }, tags),
  ];
}

function axisLabels({ panel, cell, x: left, slices, labels: side }, theme) {
  const along = (labels, room, place) => {
    let free = -Infinity;
    return labels.map((label, i) => {
      const middle = (i + 0.5) * cell;
      if (!label || middle < free) return null;
      free = middle + room;
      return svg("text", place(middle), label);
    });
  };
  const widest = Math.max(...panel.labels[1].map((label) => label.length));
  const texts = slices.flatMap(([x, y]) => {
    const baseline = side === "below" ? y + cell + 15 : y - 6;
    const rows = x === left ? panel.labels[0] : [];
    const columns = side === "none" ? [] : panel.labels[1];
    return [
      ...along(rows, 11, (at) => ({ x: x - 6, y: y + at + 4, "text-anchor": "end" })),
      ...along(columns, 6 * widest + 4, (at) => ({
        x: x + at,
        y: baseline,
        "text-anchor": "middle",
      })),
    ];
  });
  return svg("g", { class: "board-lettering", fill: theme.muted, "font-size": 11 }, texts);
}

// Each slice's name. Three dots stand between two slices that are not neighbours in the volume.
function sliceNames({ panel, slices, sliceWidth, sliceHeight }, theme) {
  const face = `600 12px ${theme.font}`;
  const words = (x, y, text, more) =>
    svg("text", { x, y, fill: theme.muted, style: `font:${face}`, ...more }, text);
  return slices.flatMap(([x, y], i) => [
    panel.slices[i] && words(x, y - 23, shortened(panel.slices[i], sliceWidth + 12, face)),
    i > 0 &&
      panel.axes[0][i] - panel.axes[0][i - 1] > 1 &&
      words(x - SLICE_GAP / 2, y + sliceHeight / 2, "…", { "text-anchor": "middle" }),
  ]);
}

function heading({ panel, y, room, headingAt, oneLine, height, jointX }, theme) {
  const line = (text, font, fill, dx, dy) => {
    const face = `${font} ${theme.font}`;
    const position = { x: headingAt[0] + dx, y: headingAt[1] + dy };
    return svg(
      "text",
      { ...position, fill, style: `font:${face}` },
      shortened(text, room - dx, face),
    );
  };
  const indent = oneLine ? textWidth(panel.title, `${TITLE_FONT} ${theme.font}`) + 10 : 0;
  const joint = { x: jointX, y: y + Math.min(height / 2, 90) + 7, "text-anchor": "middle" };
  return [
    line(panel.title, TITLE_FONT, theme.ink, 0, oneLine ? 20 : 15),
    line(panel.subtitle, SUBTITLE_FONT, theme.muted, indent, oneLine ? 20 : 32),
    jointX > 0 && svg("text", { ...joint, fill: theme.muted, "font-size": 20 }, panel.joint),
  ];
}

function drawPanel(place, outlines, theme) {
  const { panel, cell, x, y, slices, sliceWidth: width, sliceHeight: height } = place;
  const blank = panel.shades.flat().map((shade) => shade === null);
  return svg(
    "g",
    { "data-panel": panel.key, "data-axes": JSON.stringify(panel.axes) },
    slices.map(([x, y]) => svg("rect", { x, y, width, height, fill: "none" })),
    svg("path", { d: squares(cornersWith(place, blank, true), cell), fill: theme.empty }),
    KINDS.map((kind, code) => {
      const corners = kind.tile ? cornersWith(place, panel.kinds, code) : [];
      return corners.length && kindMark(kind, squares(corners, cell));
    }),
    svg("path", { d: squares(cornersWith(place, panel.kinds, ABSENT), cell), fill: theme.paper }),
    svg("path", {
      d: squares(cornersWith(place, panel.flags, UNREAD), cell),
      fill: theme.paper,
      opacity: 0.6,
    }),
    rules(place, theme),
    FLAGS.map((flag, code) => {
      const corners = flag.shape ? cornersWith(place, panel.flags, code) : [];
      return corners.length && flagMark(flag, corners, cell, theme);
    }),
    panel.outlines.map(({ label, top, left, height, width }) => {
      const d = rectangle(x + left * cell, y + top * cell, width * cell, height * cell);
      return outlineMark(outlines.indexOf(label), d, theme);
    }),
    numbers(place, theme),
    axisLabels(place, theme),
    sliceNames(place, theme),
    drawBrackets(place, theme),
    heading(place, theme),
  );
}

export function drawCells(board, layout, theme) {
  const outlines = outlineLabels(layout.places.map((place) => place.panel));
  const panels = layout.places.map((place) => drawPanel(place, outlines, theme));
  return [patterns(theme), ...drawFaintFans(board, layout, theme), ...panels];
}
