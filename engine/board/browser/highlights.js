// The frames that follow the pointer and the pin. They are the only thing that hovering redraws.

import { drawArrows } from "./arrows.js";
import { rectangle, svg } from "./dom.js";
import { drawLitFans } from "./fans.js";
import { cornerOf } from "./places.js";
import { related, rowsOf } from "./relation.js";
import { tapsAmong } from "./walk.js";

const ROLE_ORDER = ["aimed", "read", "stray"];

export function frameMark(role, d, theme, thickness = 2.5) {
  return svg("path", {
    d,
    fill: "none",
    stroke: role === "stray" ? theme.stray : theme.read,
    "stroke-width": role === "aimed" ? thickness - 0.9 : thickness,
    "stroke-dasharray": { aimed: "4 4", stray: "0.1 5" }[role],
    "stroke-linecap": { read: "square", stray: "round" }[role],
  });
}

// The outer edges of a set of cells.
function boundary(place, cells) {
  const [side, width, height] = [place.cell, place.panel.columns.length, place.panel.rows.length];
  let d = "";
  for (const cell of cells) {
    const [x, y] = cornerOf(place, cell);
    const [row, column] = [Math.floor(cell / width) % height, cell % width];
    if (row === 0 || !cells.has(cell - width)) d += `M${x} ${y}h${side}`;
    if (row === height - 1 || !cells.has(cell + width)) d += `M${x} ${y + side}h${side}`;
    if (column === 0 || !cells.has(cell - 1)) d += `M${x} ${y}v${side}`;
    if (column === width - 1 || !cells.has(cell + 1)) d += `M${x + side} ${y}v${side}`;
  }
  return d;
}

function area(place, cells) {
  return [...cells]
    .map((cell) => rectangle(...cornerOf(place, cell), place.cell, place.cell))
    .join("");
}

function framesOf(board, layout, theme, rows) {
  const groups = related(board, rows)
    .filter(({ cells }) => cells.size)
    .sort((a, b) => ROLE_ORDER.indexOf(a.link.role) - ROLE_ORDER.indexOf(b.link.role));
  return groups.map(({ link, cells }) => {
    const place = layout.places.find(({ panel }) => panel.key === link.panel);
    const opacity = { read: 0.1, stray: 0.16, aimed: 0 }[link.role];
    const fill = link.role === "stray" ? theme.stray : theme.read;
    const thickness = (place.cell < 20 ? 2 : 2.5) + (link.role === "stray");
    const edges = boundary(place, cells);
    return svg(
      "g",
      { "data-lit": link.panel, "data-role": link.role },
      svg("path", { d: area(place, cells), fill, opacity }),
      link.role === "read" &&
        svg("path", { d: edges, stroke: theme.paper, "stroke-width": thickness + 2 }),
      frameMark(link.role, edges, theme, thickness),
    );
  });
}

// `focus` and `pin` are spots, and `output` is the lead's cell whose arrows are shown. While the
// user steps through it, `tap` holds the current tap's rows, and the rest of the window fades.
export function drawHighlights({ data: board, layout, theme }, { focus, pin, output, tap }) {
  const all = rowsOf(board, focus.place.panel, focus.cell);
  const rows = tap?.rows ?? all;
  const faded = tap ? framesOf(board, layout, theme, all) : [];
  faded.forEach((frame) => frame.removeAttribute("data-lit"));
  const [x, y] = cornerOf(pin.place, pin.cell);
  const pinhead = {
    cx: x,
    cy: y,
    r: 4.5,
    fill: theme.ink,
    stroke: theme.paper,
    "stroke-width": 1.5,
  };
  const cursor = { fill: "none", stroke: theme.ink, "stroke-width": 3, "stroke-linejoin": "round" };
  return [
    ...drawLitFans(board, layout, theme, rows),
    svg("g", { opacity: 0.3 }, faded),
    ...framesOf(board, layout, theme, rows),
    svg("path", { d: area(focus.place, [focus.cell]), ...cursor }),
    svg("circle", pinhead),
    ...(layout.rail
      ? drawArrows(board, layout, theme, output, tapsAmong(board, output, rows))
      : []),
  ];
}
