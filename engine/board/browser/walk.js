// Stepping through one output tap by tap. The engine has written out every term and total.

import { html } from "./dom.js";
import { positionOf, positionText } from "./places.js";

export const TAP_KEYS = "T steps to the next tap, and Shift+T back.";

// Each side's part in an output, which is a cell of the lead panel.
function sidesOf({ walks }, output) {
  return walks.flatMap((walk) => {
    const index = walk.cells.indexOf(output);
    const rowOf = (tap) => walk.first_row + tap * walk.cells.length + index;
    if (index < 0) return [];
    // A short adaptive window lacks some of the kernel's taps.
    const taps = [...walk.taps.keys()].filter((tap) => walk.terms[index][tap] !== null);
    return { walk, taps, rowOf, terms: walk.terms[index], totals: walk.totals[index] };
  });
}

// Which of an output's taps are among those rows of the relation.
export function tapsAmong(board, output, rows) {
  const [side] = sidesOf(board, output);
  const held = new Set(rows);
  return side?.taps.filter((tap) => held.has(side.rowOf(tap))) ?? [];
}

function working({ walk, taps, terms, totals }, step) {
  const tap = taps[Math.min(step, taps.length - 1)];
  const [before, after] = [totals[tap], totals[tap + 1]];
  if (step >= taps.length) return `no more taps; it stays ${after}`;
  const [head, middle, tail] = walk.formula.split("{}");
  const sum = terms[tap]
    ? `${head}${before}${middle}${terms[tap]}${tail} = ${after}`
    : `skipped; it stays ${after}`;
  const start = step === 0 && walk.start ? `,  starting from ${walk.start}` : "";
  return `at ${positionText(walk.taps[tap])}:  ${sum}${start}`;
}

export class Walker {
  constructor(board) {
    this.board = board;
    this.step = null; // the whole window at once
    const button = (sign, name, by) =>
      html("button", { "aria-label": name, onclick: () => this.move(by) }, sign);
    this.count = html("span", { class: "board-count" });
    const parts = [button("‹", "Previous tap", -1), this.count, button("›", "Next tap", 1)];
    this.controls = html("span", { class: "board-walker", title: TAP_KEYS }, parts);
  }

  get sides() {
    return sidesOf(this.board.data, this.board.output);
  }

  get length() {
    return Math.max(0, ...this.sides.map(({ taps }) => taps.length));
  }

  // Past either end lies the whole window.
  move(by) {
    const { board, length } = this;
    const next = this.step === null ? (by > 0 ? 0 : length - 1) : this.step + by;
    board.player.stop();
    board.hovered = null;
    this.step = next >= 0 && next < length ? next : null;
    board.paint();
  }

  drawControls() {
    if (this.step >= this.length) this.step = null;
    this.controls.hidden = !this.board.data.walks.length;
    const words = this.step === null ? "Tap by tap" : `Tap ${this.step + 1} of ${this.length}`;
    if (this.count.textContent !== words) this.count.textContent = words;
  }

  // The current tap: where it lies in the kernel, its rows of the relation, and its arithmetic.
  get current() {
    const { step, board } = this;
    if (step === null || step >= this.length) return null;
    const live = this.sides.filter(({ taps }) => step < taps.length);
    const name = `Tap ${step + 1} of ${this.length}`;
    const [whole] = board.lead.captions[board.output].split("\n");
    const lines = this.sides.map((side) => `${side.walk.title || name} ${working(side, step)}`);
    const heading = `${name} of output ${positionText(positionOf(board.lead, board.output))}`;
    return {
      position: live[0].walk.taps[live[0].taps[step]],
      rows: live.map(({ rowOf, taps }) => rowOf(taps[step])),
      caption: (live[0].walk.title ? [heading, ...lines] : [...lines, whole]).join("\n"),
    };
  }
}
