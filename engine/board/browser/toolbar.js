// The row under the arithmetic: play, the choice of image and channel, and the exports.

import { clamp, html } from "./dom.js";
import { requestGif, saveHtml, savePng, saveSvg } from "./exports.js";

export const KEYS =
  "Arrow keys move the pin, Page Up and Page Down change panel, Home and End jump, Space plays.";

const EXPORTS = [
  ["HTML", "One file that keeps hover, pin and play", saveHtml],
  ["PNG", "A picture with the pinned highlight", savePng],
  ["SVG", "A drawing with the pinned highlight", saveSvg],
  ["GIF", "An animation of the window's sweep", requestGif],
];

export function planeChooser(board, { key, label, shown, total }) {
  if (!board.server) return html("span", {}, `${label} ${shown}`);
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
  const buttons = EXPORTS.map(([name, title, write]) => {
    const onclick = async ({ target }) => {
      target.setAttribute("aria-busy", true);
      await Promise.resolve(write(board)).finally(() => target.removeAttribute("aria-busy"));
    };
    return html("button", { title, "aria-label": `Export as ${name}`, onclick }, name);
  });
  return [html("span", {}, "Export"), ...buttons];
}
