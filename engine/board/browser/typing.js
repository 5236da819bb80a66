// A field over a cell, for typing its new value.

import { html } from "./dom.js";
import { cornerOf, positionOf } from "./places.js";

const NARROWEST = 56;
const NOT_FINITE = /^[+-]?(inf|infinity|∞|nan)$/i;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

// The edit for a cell, without its value. Padding and results have none.
export function editOfCell({ place: { panel }, cell }) {
  if (!panel.typing) return null;
  const position = positionOf(panel, cell);
  const steps = panel.axes.map((shown, axis) => shown.indexOf(position[axis]));
  const index = panel.typing.indices.map((at) => (Array.isArray(at) ? at[steps.shift()] : at));
  return index.includes(null) ? null : { ...panel.typing.edit, ...(index.length && { index }) };
}

// The engine checks this again. Saying it here keeps the field, and what was typed, in place.
function objectionTo(text, { limits: [low, high], whole }) {
  if (!whole && NOT_FINITE.test(text)) return "";
  if (!DECIMAL.test(text)) return "That is not a number such as -1.5.";
  const value = Number(text);
  const fits = value >= low && value <= high && (!whole || Number.isInteger(value));
  const [from, to] = [low, high].map((end) =>
    whole ? end : Number(end.toPrecision(5)).toExponential(),
  );
  return fits ? "" : `This type holds ${whole ? "whole " : ""}numbers from ${from} to ${to}.`;
}

// `first` is a character that was typed to open the field.
export function openField(board, spot, first) {
  const { panel, cell: side } = spot.place;
  const [[x, y], width] = [cornerOf(spot.place, spot.cell), Math.max(side, NARROWEST)];
  const [shown, [name]] = [panel.text[spot.cell], panel.captions[spot.cell].split("\n")];
  const typed = () => field.value.trim().replaceAll("−", "-");
  const close = (keep) => {
    field.onblur = null;
    const changed = keep && typed() && field.value !== shown;
    if (document.activeElement === field) board.stage.focus({ preventScroll: true });
    field.remove();
    board.hands.letGo(changed && { ...editOfCell(spot), to: typed() });
  };
  const field = html("input", {
    class: "board-field",
    "aria-label": `New value: ${name}`,
    value: first ?? shown,
    enterkeyhint: "done",
    autocomplete: "off",
    style: `left:${Math.max(x + (side - width) / 2, 0)}px;top:${y}px;width:${width}px;height:${side}px`,
    onblur: () => document.hasFocus() && close(!objectionTo(typed(), panel.typing)),
    onkeydown({ key }) {
      if (key === "Escape") close(false);
      if (key !== "Enter") return;
      const objection = typed() && field.value !== shown && objectionTo(typed(), panel.typing);
      if (!objection) return close(true);
      field.ariaInvalid = "true";
      board.hands.preview([], `${name}\n${objection}`);
    },
  });
  board.hands.fields.replaceChildren(field);
  board.hands.preview([], `${name}\nType a new value. Enter applies, and Escape cancels.`);
  field.focus({ preventScroll: true });
  field.setSelectionRange(first ? 1 : 0, field.value.length);
}
