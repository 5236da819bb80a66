// The lines from a strip's taps to the outputs that they feed.

import { svg } from "./dom.js";
import { cornerOf } from "./places.js";

const MOST_FAINT_LINES = 160;
const MOST_LIT_LINES = 200;

// For each fan: its two strips, and the relation's columns that name their cells.
function fansOf(board, { places, fans }) {
  const column = ({ panel }, role) =>
    board.links.find((link) => link.panel === panel.key && link.role === role)?.cells ?? [];
  return (fans ? places : []).flatMap((to) => {
    const from = places.find(({ panel }) => panel.key === to.panel.fanFrom);
    if (!from) return [];
    const [read, aimed] = [column(from, "read"), column(from, "aimed")];
    return { from, to, read, aimed, fed: column(to, "read") };
  });
}

function linesIn(rows, taps, { fed }) {
  const drawn = rows.filter((row) => taps[row] >= 0 && fed[row] >= 0);
  return drawn.map((row) => ({ row, tap: taps[row], output: fed[row] }));
}

function startOf({ from }, { tap }) {
  const [x, y] = cornerOf(from, tap);
  return [x + from.cell / 2, y + from.cell];
}

function curve(fan, line) {
  const [[x, y], [left, top]] = [startOf(fan, line), cornerOf(fan.to, line.output)];
  const [end, bend] = [left + fan.to.cell / 2, (top - y) * 0.45];
  return `M${x} ${y}C${x} ${y + bend} ${end} ${top - bend} ${end} ${top}`;
}

// Every window's lines at once, unless they would only make a grey band.
export function drawFaintFans(board, layout, theme) {
  return fansOf(board, layout).flatMap((fan) => {
    const lines = linesIn([...fan.fed.keys()], fan.read, fan);
    if (lines.length > MOST_FAINT_LINES) return [];
    const d = lines.map((line) => curve(fan, line)).join("");
    return svg("path", { d, fill: "none", stroke: theme.faint, opacity: 0.4 });
  });
}

// When the lines all start at different taps, each has room for the weight that it carries.
function weightLabels(board, fan, lines, theme) {
  const weights = board.panels.find(({ joint }) => joint === "×");
  const cells = board.links.find((link) => link.panel === weights?.key)?.cells;
  if (!cells || new Set(lines.map(({ tap }) => tap)).size < lines.length) return [];
  return lines.flatMap((line) => {
    if (cells[line.row] < 0) return [];
    const [[x, y], text] = [startOf(fan, line), `×${weights.text[cells[line.row]]}`];
    const size = Math.min(12, (1.45 * (fan.from.cell - 4)) / text.length);
    const width = 0.69 * size * text.length + 4;
    const type = { "font-size": size, "font-weight": 600, "text-anchor": "middle" };
    return [
      svg("rect", { x: x - width / 2, y: y + 4, width, height: 16, rx: 5, fill: theme.read }),
      svg("text", { x, y: y + 12 + 0.35 * size, fill: theme.paper, ...type }, text),
    ];
  });
}

// A solid line comes from what a tap read. A dashed one comes from a tap that was skipped.
export function drawLitFans(board, layout, theme, rows) {
  return fansOf(board, layout).map((fan) => {
    const unread = rows.filter((row) => fan.read[row] < 0);
    const [read, skipped] = [linesIn(rows, fan.read, fan), linesIn(unread, fan.aimed, fan)];
    const path = (lines, role, stroke) => {
      const d = lines.slice(0, MOST_LIT_LINES).map((line) => curve(fan, line));
      return svg("path", { d: d.join(""), fill: "none", "data-role": role, ...stroke });
    };
    return svg(
      "g",
      { "data-fan": fan.to.panel.key },
      path(skipped, "aimed", { stroke: theme.read, "stroke-dasharray": "4 4" }),
      path(read, "read", { stroke: theme.read, "stroke-width": read.length > 12 ? 1.2 : 2 }),
      weightLabels(board, fan, read, theme),
    );
  });
}
