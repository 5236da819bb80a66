// One step of a lesson: a few sentences and a question, beside a live board.

import { Board } from "../../board/browser/board.js";
import { html } from "../../board/browser/dom.js";
import { listing } from "./listing.js";
import { Prediction } from "./prediction.js";
import { prose } from "./prose.js";

// A page hosts a step just as it hosts a board, and also supplies `onNext()`. It may keep the text
// that it hears in `onPrediction(text)`, and give it back as `prediction` when the user returns.
export class Step {
  constructor(root, host = {}) {
    Object.assign(this, { root, host });
    root.className = "step";
  }

  dispose() {
    this.board?.dispose();
  }

  // The same step comes again when its board scrolls, and then keeps its question as it stands.
  show(source, pin) {
    const data = JSON.parse(source);
    const identity = JSON.stringify([data.number, data.text, data.question]);
    this.data = data;
    if (identity !== this.identity) this.build();
    this.identity = identity;
    Object.assign(this.board.host, this.host);
    // A pin from before the answer stays behind, since the explanation is about the step's own.
    if (String(pin) !== this.pinLeft) this.pinLeft = undefined;
    this.pin = pin;
    this.showBoard();
  }

  build() {
    const { data, root } = this;
    const hadFocus = root.contains(document.activeElement);
    const follows = Boolean(this.board);
    this.dispose(); // A new board does not go on playing.
    [this.concealed, this.pinLeft] = [Boolean(data.question), undefined];
    const onclick = () => this.host.onNext();
    const next = html("button", { class: "step-primary", onclick }, data.onward);
    const title = html("h2", { tabindex: -1 }, data.title);
    const picture = html("div");
    const card = data.question && new Prediction(data, next, (typed) => this.reveal(typed));
    root.toggleAttribute("data-loop", data.loop.length > 0);
    root.replaceChildren(
      html("div", { class: "step-text" }, title, prose(data.text)),
      html("div", { class: "step-picture" }, picture),
      card
        ? card.element
        : html("div", {}, data.loop.length > 0 && listing(data.loop, { marked: true }), next),
    );
    const [number, ...typed] = (this.host.prediction ?? "").split("|");
    if (card && number === String(data.number)) {
      card.showAnswer(typed);
      this.concealed = false;
    }
    this.board = new Board(picture);
    if (hadFocus) title.focus({ preventScroll: true });
    if (follows) title.scrollIntoView({ block: "nearest" });
  }

  reveal(typed) {
    [this.concealed, this.pinLeft] = [!typed, String(this.pin)];
    this.board.player.stop();
    this.showBoard();
    this.host.onPrediction?.(typed ? [this.data.number, ...typed].join("|") : "");
  }

  showBoard() {
    const { board, concealed } = this.data;
    this.board.show(this.concealed ? concealed : board, this.pinLeft ? null : this.pin);
  }
}
