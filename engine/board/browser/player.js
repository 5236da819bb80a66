// Play: the pin sweeps over the outputs in view.

import { html } from "./dom.js";
import { KEYS } from "./keys.js";

const MILLISECONDS = 550;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Player {
  constructor(board) {
    this.board = board;
    this.button = html("button", {
      class: "board-play",
      title: KEYS,
      onclick: () => this.toggle(),
    });
    this.stop();
  }

  // For those who ask for less motion, play is one step at a time.
  toggle() {
    const { board } = this;
    if (this.playing) return board.choose(board.pin);
    [board.hovered, board.walker.step] = [null, null];
    this.step();
    if (reducedMotion.matches) return board.choose(board.pin);
    this.start(MILLISECONDS);
  }

  // A board that plays unasked does so slowly.
  autoplay() {
    if (!reducedMotion.matches) this.start(2 * MILLISECONDS);
  }

  start(milliseconds) {
    this.playing = setInterval(() => this.step(), milliseconds);
    this.button.textContent = "Pause";
    this.board.line.ariaLive = "off";
  }

  step() {
    const [stops, { pin }] = [this.board.sweep(), this.board];
    const now = stops.findIndex(({ place, cell }) => place === pin.place && cell === pin.cell);
    this.board.pinTo(stops[(now + 1) % stops.length]);
  }

  stop() {
    clearInterval(this.playing);
    this.playing = null;
    this.button.textContent = reducedMotion.matches ? "Step" : "Play";
    this.board.line.ariaLive = "polite";
  }
}
