// The row of controls: play, the slice, image and channel, the legend and the exports.

import { clamp, html, svg } from "./dom.js";
import { saveGif, saveHtml, savePng, saveSvg } from "./exports.js";
import { DEPTH_KEYS } from "./keys.js";
import { SWATCH, legendEntries } from "./legend.js";

// The last field names what the host must supply for that export.
const EXPORTS = [
  ["HTML", "One file that keeps hover, pin and play", saveHtml, "standalonePage"],
  ["PNG", "A picture with the pinned highlight", savePng],
  ["SVG", "A drawing with the pinned highlight", saveSvg],
  ["GIF", "An animation of the window's sweep", saveGif, "animate"],
];

export class Toolbar {
  constructor(board) {
    this.board = board;
    this.planes = html("span", { class: "board-planes" });
    this.legend = html("span", { class: "board-legend" });
    this.exports = html("span", { class: "board-exports" });
    const parts = [board.player.button, this.planes, this.legend, this.exports];
    this.element = html("div", { class: "board-toolbar" }, parts);
  }

  draw() {
    const { board } = this;
    const swatch = (marks) =>
      svg("svg", { width: SWATCH, height: SWATCH, "aria-hidden": true }, marks);
    const entries = legendEntries(board.data, board.theme);
    this.legend.replaceChildren(
      ...entries.map(([label, marks]) => html("span", {}, swatch(marks), label)),
    );
    this.planes.replaceChildren(
      ...(board.data.depth > 1 ? [depthChooser(board)] : []),
      ...board.data.planes.map((plane) => planeChooser(board, plane)),
    );
    if (!this.exports.firstChild) this.exports.append(...exportButtons(board));
  }
}

function depthChooser(board) {
  const [[shown]] = board.lead.axes;
  const last = board.data.depth - 1;
  if (!board.host.onView) return html("span", {}, `Output slice ${shown}`);
  const stepper = (sign, name, step) =>
    html("button", { name, "aria-label": name, onclick: () => board.stepDepth(step) }, sign);
  const count = html("span", { class: "board-count" }, `z = ${shown} of 0–${last}`);
  const slider = html("input", {
    type: "range",
    name: "depth",
    "aria-label": "Output slice",
    min: 0,
    max: last,
    value: shown,
    oninput: ({ target }) => (count.textContent = `z = ${target.value} of 0–${last}`),
    onchange: ({ target }) => board.goToDepth(target.valueAsNumber),
  });
  const [back, on] = [stepper("‹", "Previous slice", -1), stepper("›", "Next slice", 1)];
  const attributes = { class: "board-depth", title: DEPTH_KEYS };
  return html("span", attributes, "Output slice", back, slider, on, count);
}

function planeChooser(board, { key, label, shown, total }) {
  if (!board.host.onView) return html("span", {}, `${label} ${shown}`);
  const onchange = ({ target }) => {
    target.value = clamp(Math.round(target.valueAsNumber) || 0, 0, total - 1);
    board.report({ [key]: target.value });
  };
  const input = html("input", {
    type: "number",
    min: 0,
    max: total - 1,
    value: shown,
    name: key,
    onchange,
  });
  return html("label", { title: `0 to ${total - 1}` }, label, input);
}

function exportButtons(board) {
  const possible = EXPORTS.filter(([, , , need]) => !need || board.host[need]);
  const buttons = possible.map(([name, title, write]) => {
    const onclick = async ({ target }) => {
      target.setAttribute("aria-busy", true);
      await write(board).catch(({ message }) => board.say(`The export failed\n${message}`));
      target.removeAttribute("aria-busy");
    };
    return html("button", { title, "aria-label": `Export as ${name}`, onclick }, name);
  });
  return [html("span", {}, "Export"), ...buttons];
}
