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

const STRIP_COMPASS = [
  ["⇤", "start"],
  ["•", "middle"],
  ["⇥", "end"],
];

// `size` is that of the rows and columns, and `jump` takes a row and a column.
function thumbnail({ shades, scale }, size, lead, theme, jump) {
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
  const style = `--board-aspect:${clamp(size[1] / size[0], 0.7, 5)}`;
  return html("div", { class: "board-thumbnail", style, onclick }, canvas, frame);
}

// `jump` takes a position on the lead panel and, if they change, the image and channel.
export function drawNavigator(board, theme, jump) {
  const { size, jumps } = board.overview;
  const lead = board.panels.find(({ key }) => key === board.lead);
  // A strip has one row, and a volume stays in the slice that is shown.
  const plane = [1, ...size].slice(-2);
  const goTo = (row, column) => jump([lead.axes[0][0], row, column].slice(-size.length));
  const at = (third, axis) => Math.floor(((plane[axis] - 1) * third) / 2);
  const compass = (size.length > 1 ? COMPASS : STRIP_COMPASS).map(([arrow, place], i) => {
    const onclick = () => goTo(at(Math.floor(i / 3), 0), at(i % 3, 1));
    return html("button", { "aria-label": `Go to the ${place}`, title: place, onclick }, arrow);
  });
  const extent = ["length ", "", "a slice of "][size.length - 1] + size.join("×");
  return [
    html("div", { class: "board-whole" }, html("b", {}, "Overview"), ` ${extent}`),
    thumbnail(board.overview, plane, lead, theme, goTo),
    html("div", { class: "board-compass" }, compass),
    ...Object.entries(jumps).map(([label, to]) =>
      html("button", { onclick: () => jump(...to) }, label),
    ),
  ];
}
