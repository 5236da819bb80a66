// All that changes the case: the grips, the field for typing, and the outline of an edit under way.
// A board has them only if its page takes edits.

import { html, svg } from "./dom.js";
import { redirectGrips } from "./redirecting.js";
import { depthGrips, resizeGrips } from "./resizing.js";
import { editOfCell, openField } from "./typing.js";

export class Hands {
  constructor(board) {
    this.board = board;
    this.ghost = svg("svg", { class: "board-ghost", "aria-hidden": true });
    this.grips = html("div", { class: "board-grips" });
    this.fields = html("div");
    this.advice = html("div", { class: "board-advice" });
    this.layers = [this.ghost, this.grips, this.fields];
    this.words = ""; // While these stand in the line, the user is holding something.
  }

  get enabled() {
    return Boolean(this.board.host.onEdit);
  }

  // After the board was drawn anew.
  draw() {
    const { data, layout } = this.board;
    this.output = null;
    this.ghost.replaceChildren();
    this.advice.replaceChildren();
    if (!this.fields.firstChild) this.words = ""; // Typing goes on, but a drag has lost its grip.
    if (this.enabled) this.advise(data, layout);
  }

  advise({ handles, panels }, layout) {
    const kinds = new Set(handles.filter(({ boxes }) => boxes.length).map(({ edit }) => edit.kind));
    const sample = (kind, pulls) =>
      html("i", { class: "board-grip", "data-kind": kind, "data-pulls": pulls });
    const drags = [
      kinds.has("padding") && [sample("padding", "left"), "padding"],
      kinds.has("kernel") && [sample("kernel"), "kernel"],
      kinds.has("size") && [sample("size"), "size"],
      layout.rail && [html("b", { class: "board-arrow" }, "←"), "an arrow’s head, or its slot"],
    ].filter(Boolean);
    const typing = panels.some((panel) => panel.typing);
    this.advice.append(
      ...(drags.length ? ["Drag", ...drags.map((parts) => html("span", {}, parts))] : []),
      ...depthGrips(this.board),
      html("span", { class: "board-typing" }, typing && "Click a value twice to type over it"),
    );
  }

  // The window's corner and the arrows belong to the pinned output.
  follow(output) {
    if (output === this.output) return;
    this.output = output;
    const grips = this.enabled ? [redirectGrips, resizeGrips] : [];
    this.grips.replaceChildren(...grips.flatMap((make) => make(this.board, output)));
  }

  // Returns whether the cell can be typed into.
  type(spot, first) {
    if (!this.enabled || !editOfCell(spot)) return false;
    openField(this.board, spot, first);
    return true;
  }

  preview(marks, words) {
    this.board.player.stop();
    this.ghost.classList.remove("board-sent");
    this.ghost.replaceChildren(...marks);
    this.words = words;
    this.board.hovered = null;
    this.board.paint();
  }

  // The outline of an edit lingers, since the next board takes a moment to come.
  letGo(edit) {
    if (!this.words) return;
    this.words = "";
    if (edit) this.ghost.classList.add("board-sent");
    else this.ghost.replaceChildren();
    this.board.paint();
    if (edit) this.board.edit(edit);
  }
}
