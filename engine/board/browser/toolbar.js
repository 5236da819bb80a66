// The row under the arithmetic: play, the choice of slice, image and channel, and the exports.

import { clamp, html } from "./dom.js";
import { requestGif, saveHtml, savePng, saveSvg } from "./exports.js";

export const KEYS =
  "Arrow keys move the pin, Page Up and Page Down change panel, Home and End jump, Space plays.";

export const DEPTH_KEYS = "Shift with an arrow key steps through the output's slices.";

// The last field names what the host must supply for that export.
const EXPORTS = [
  ["HTML", "One file that keeps hover, pin and play", saveHtml, "standalonePage"],
  ["PNG", "A picture with the pinned highlight", savePng],
  ["SVG", "A drawing with the pinned highlight", saveSvg],
  ["GIF", "An animation of the window's sweep", requestGif, "animate"],
];

export function depthChooser(board) {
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

export function planeChooser(board, { key, label, shown, total }) {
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

export function exportButtons(board) {
  const possible = EXPORTS.filter(([, , , need]) => !need || board.host[need]);
  const buttons = possible.map(([name, title, write]) => {
    const onclick = async ({ target }) => {
      target.setAttribute("aria-busy", true);
      await Promise.resolve(write(board)).finally(() => target.removeAttribute("aria-busy"));
    };
    return html("button", { title, "aria-label": `Export as ${name}`, onclick }, name);
  });
  return [html("span", {}, "Export"), ...buttons];
}
