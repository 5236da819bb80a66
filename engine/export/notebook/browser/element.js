// The element that turns a cell's still tables into the live board, and talks to the kernel.

import { Board } from "../../../board/browser/board.js";
import { html } from "../../../board/browser/dom.js";

const PANELS_HEIGHT = 540;
const PATIENCE_MILLISECONDS = 3000;
const WITHOUT_KERNEL =
  "Scrolling and other channels need the kernel that ran this cell, and it is busy or gone. " +
  "show() also takes pin=, channel= and batch=.";

// In JupyterLab, Enter in a field does not send the event that it does in other pages.
function commitOnEnter({ key, target }) {
  if (key === "Enter" && target.matches("input")) target.dispatchEvent(new Event("change"));
}

export function boardElement(unpacked) {
  return class extends HTMLElement {
    // A notebook takes outputs out of the page and puts them back, as it scrolls and moves cells.
    async connectedCallback() {
      const listening = (this.listening = new AbortController());
      this.data ??= await unpacked(this.dataset.board);
      if (listening.signal.aborted) return;
      const root = html("div", { onkeydown: commitOnEnter });
      this.note = html("p", { class: "padscope-note" }, WITHOUT_KERNEL);
      this.replaceChildren(root, this.note);
      this.dataset.lmSuppressShortcuts = true; // Otherwise JupyterLab takes the arrow keys.
      this.board = new Board(root, { height: PANELS_HEIGHT });
      this.board.show(this.data.source, this.data.pin);
      this.setLive(false);
      this.asker = String(Math.random());
      const listen = (kind, hear) =>
        addEventListener(`${this.data.channel}-${kind}`, hear, { signal: listening.signal });
      listen("reply", ({ detail }) => detail.asker === this.asker && this.hear(detail));
      listen("open", () => this.ask());
      listen("close", () => this.setLive(false));
      this.ask();
    }

    disconnectedCallback() {
      this.listening.abort();
      this.stopWaiting();
      if (!this.board) return;
      this.data.pin = this.board.pinAddress;
      this.board.dispose();
    }

    ask(moves) {
      const { channel, board } = this.data;
      const detail = { board, asker: this.asker, moves };
      // Nothing tells a board that its kernel has gone. A late answer brings the controls back.
      this.waiting ??= setTimeout(() => this.setLive(false), PATIENCE_MILLISECONDS);
      dispatchEvent(new CustomEvent(`${channel}-question`, { detail }));
    }

    hear({ live, source, pin, error }) {
      this.stopWaiting();
      this.setLive(live);
      if (error) this.board.say(error);
      if (!source) return;
      this.data.source = source;
      this.board.show(source, pin);
    }

    stopWaiting() {
      clearTimeout(this.waiting);
      this.waiting = undefined;
    }

    setLive(live) {
      const { board } = this;
      const { overview, depth, planes } = board.data;
      this.note.hidden = live || !(overview || depth > 1 || planes.length);
      if (live === Boolean(board.host.onView)) return;
      board.host.onView = live ? (moves) => this.ask(moves) : undefined;
      board.draw(true);
    }
  };
}
