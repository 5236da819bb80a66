// For a tensor too large to show whole: a thumbnail to zoom and click in, and jumps to its edges.

import { html } from "./dom.js";
import { Thumbnail } from "./thumbnail.js";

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

export class Navigator {
  constructor(board) {
    this.board = board;
    this.thumbnail = new Thumbnail(
      (...to) => this.goTo(...to),
      () => board.reportSoon(),
    );
    this.whole = html("div", { class: "board-whole" });
    this.compass = html("div", { class: "board-compass" });
    this.jumps = html("div", { class: "board-jumps" });
    this.element = html(
      "nav",
      { class: "board-navigator", "aria-label": "Whole tensor" },
      this.whole,
      this.thumbnail.element,
      html("div", { class: "board-compass" }, this.thumbnail.buttons),
      this.compass,
      this.jumps,
    );
  }

  // A strip has one row, and a volume stays in the slice that is shown.
  goTo(row, column) {
    const { lead } = this.board;
    this.board.jump([lead.axes[0][0], row, column].slice(-lead.axes.length));
  }

  draw() {
    const { board } = this;
    const { size, jumps } = board.data.overview;
    const plane = [1, ...size].slice(-2);
    const at = (third, axis) => Math.floor(((plane[axis] - 1) * third) / 2);
    const compass = (size.length > 1 ? COMPASS : STRIP_COMPASS).map(([arrow, place], i) => {
      const onclick = () => this.goTo(at(Math.floor(i / 3), 0), at(i % 3, 1));
      return html("button", { "aria-label": `Go to the ${place}`, title: place, onclick }, arrow);
    });
    const extent = ["length ", "", "a slice of "][size.length - 1] + size.join("×");
    this.whole.replaceChildren(html("b", {}, "Overview"), ` ${extent}`);
    this.thumbnail.show(board.data.overview, plane, board.lead, board.theme, board.reporting);
    // Without a page that answers, there is nowhere to go.
    this.compass.replaceChildren(...(board.host.onView ? compass : []));
    this.jumps.replaceChildren(
      ...Object.entries(board.host.onView ? jumps : {}).map(([label, to]) =>
        html("button", { onclick: () => board.jump(...to) }, label),
      ),
    );
  }
}
