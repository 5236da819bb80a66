// For a tensor too large to show whole: a thumbnail to click in, and jumps to its edges.

import { clamp, html } from "./dom.js";
import { colourOf } from "./theme.js";

const COMPASS = [
  ["↖", "top left corner"],
  ["↑", "top edge"],
  ["↗", "top right corner"],
  ["←", "left edge"],
  ["•", "centre"],
  ["→", "right edge"],
  ["↙", "bottom left corner"],
  ["↓", "bottom edge"],
  ["↘", "bottom right corner"],
];

function thumbnail({ shades, scale, size }, lead, theme, jump) {
  const canvas = html("canvas", { width: shades[0].length, height: shades.length });
  const pen = canvas.getContext("2d");
  for (const [shade, cells] of Map.groupBy(shades.flat().entries(), ([, shade]) => shade)) {
    pen.fillStyle = shade === null ? theme.empty : colourOf(shade, theme.scales[scale]);
    for (const [cell] of cells)
      pen.fillRect(cell % canvas.width, Math.floor(cell / canvas.width), 1, 1);
  }
  const share = (part, axis) => `${(100 * part) / size[axis]}%`;
  const extent = (shown) => shown.at(-1) - shown[0] + 1;
  const frame = html("span", {
    style: `top:${share(lead.rows[0], 0)};left:${share(lead.columns[0], 1)};
      height:${share(extent(lead.rows), 0)};width:${share(extent(lead.columns), 1)}`,
  });
  const onclick = (event) => {
    const box = canvas.getBoundingClientRect();
    const shares = [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width];
    jump(...shares.map((part, axis) => clamp(Math.floor(part * size[axis]), 0, size[axis] - 1)));
  };
  const style = `aspect-ratio:${clamp(size[1] / size[0], 0.7, 5)}`;
  return html("div", { class: "board-thumbnail", style, onclick }, canvas, frame);
}

export function drawNavigator(board, theme, jump) {
  const { size, jumps } = board.overview;
  const lead = board.panels.find(({ key }) => key === board.lead);
  const at = (third, axis) => Math.floor(((size[axis] - 1) * third) / 2);
  const compass = COMPASS.map(([arrow, place], i) => {
    const onclick = () => jump(at(Math.floor(i / 3), 0), at(i % 3, 1));
    return html("button", { "aria-label": `Go to the ${place}`, title: place, onclick }, arrow);
  });
  return [
    html("div", { class: "board-whole" }, html("b", {}, "Overview"), ` ${size[0]}×${size[1]}`),
    thumbnail(board.overview, lead, theme, jump),
    html("div", { class: "board-compass" }, compass),
    ...Object.entries(jumps).map(([label, to]) =>
      html("button", { onclick: () => jump(...to[0], to[1]) }, label),
    ),
  ];
}
