// The overview of a large tensor. A click goes there; the wheel, a pinch or the keys zoom it; and a
// drag pans it. It stretches the sample that it has, until the page answers with a finer one.

import { clamp, html } from "./dom.js";
import { paintShades } from "./heatmaps.js";
import { ARROWS } from "./keys.js";

const FEWEST_CELLS = 8;
const SLACK = 4; // A press that moves less far is a click.
const WHEEL_STEP = 80;
const PINCH_STEP = 1.5;
const LABEL = "Overview. Scroll, pinch, + and − zoom it; dragging and the arrow keys pan it.";

export class Thumbnail {
  // `goTo` takes a row and a column. `onZoom` hears that `zoom` has changed.
  constructor(goTo, onZoom) {
    Object.assign(this, { goTo, onZoom, factor: 1, first: [0, 0], wheel: 0, fingers: new Map() });
    this.canvas = html("canvas");
    this.frame = html("span");
    const listeners = {
      onpointerdown: (event) => this.hold(event),
      onpointermove: (event) => this.fingers.has(event.pointerId) && this.drag(event),
      onpointerup: (event) =>
        this.fingers.delete(event.pointerId) && !this.moved && this.click(event),
      onpointercancel: (event) => this.fingers.delete(event.pointerId),
      onwheel: (event) => this.scroll(event),
      onkeydown: (event) => this.press(event),
    };
    const attributes = { class: "board-thumbnail", tabindex: 0, role: "application", title: LABEL };
    this.element = html("div", { ...attributes, ...listeners }, this.canvas, this.frame);
    this.buttons = [
      ["+", "Zoom in", () => this.zoomBy(2)],
      ["−", "Zoom out", () => this.zoomBy(1 / 2)],
      ["All", "Zoom out fully", () => this.zoomBy(0)],
    ].map(([sign, name, onclick]) =>
      html("button", { name, "aria-label": name, title: name, onclick }, sign),
    );
  }

  // As the board reports it.
  get zoom() {
    return this.factor > 1 ? String([this.factor, ...this.first.map(Math.round)]) : "0";
  }

  get extent() {
    return this.size.map((cells) => Math.ceil(cells / this.factor));
  }

  // `size` is that of the rows and columns. While the user is `ahead`, their own zoom stays.
  show({ shades, scale, region }, size, lead, theme, ahead) {
    const sampled = region ? [[0, 1], ...region].slice(-2) : size.map((cells) => [0, cells]);
    if (String(size) !== String(this.size) || (region && !ahead && !this.fingers.size)) {
      const longest = size.indexOf(Math.max(...size));
      this.factor = 2 ** Math.round(Math.log2(size[longest] / sampled[longest][1]));
      this.first = sampled.map(([start]) => start);
    }
    const inView = [lead.rows, lead.columns].map((shown) => [
      shown[0],
      shown.at(-1) - shown[0] + 1,
    ]);
    Object.assign(this, { size, sampled, inView });
    paintShades(this.canvas, shades, scale, theme);
    this.element.style.setProperty("--board-aspect", clamp(size[1] / size[0], 0.7, 5));
    this.place();
  }

  place() {
    const { extent, first } = this;
    const share = (cells, axis) => `${(100 * cells) / extent[axis]}%`;
    const over = ([[top, height], [left, width]]) =>
      `top:${share(top - first[0], 0)};left:${share(left - first[1], 1)};
      height:${share(height, 0)};width:${share(width, 1)}`;
    this.canvas.style = over(this.sampled);
    this.frame.style = over(this.inView);
    this.element.dataset.zoom = this.zoom;
  }

  panTo(first) {
    this.first = first.map((at, axis) => clamp(at, 0, this.size[axis] - this.extent[axis]));
    if (this.element.dataset.zoom === this.zoom) return;
    this.place();
    this.onZoom();
  }

  // The point at those shares of the height and width stays put. By default it is the part in view.
  zoomBy(ratio, shares) {
    const middle = this.inView.map(
      ([start, cells], i) => (start + cells / 2 - this.first[i]) / this.extent[i],
    );
    shares ??= middle.every((share) => share >= 0 && share <= 1) ? middle : [0.5, 0.5];
    const fixed = this.positionAt(shares);
    const most = 2 ** Math.floor(Math.log2(Math.max(...this.size, FEWEST_CELLS) / FEWEST_CELLS));
    this.factor = clamp(this.factor * ratio, 1, most);
    this.panTo(fixed.map((at, axis) => at - shares[axis] * this.extent[axis]));
  }

  positionAt(shares) {
    return shares.map((share, axis) => this.first[axis] + share * this.extent[axis]);
  }

  sharesAt({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    return [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
  }

  spread() {
    const [a, b] = this.fingers.values();
    return b && Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  }

  hold(event) {
    if (event.button) return;
    this.element.setPointerCapture(event.pointerId);
    this.fingers.set(event.pointerId, event);
    [this.moved, this.pinch] = [this.fingers.size > 1, this.spread()];
  }

  drag(event) {
    const last = this.fingers.get(event.pointerId);
    this.moved ||= Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) > SLACK;
    if (!this.moved) return;
    this.fingers.set(event.pointerId, event);
    const [from, to] = [this.sharesAt(last), this.sharesAt(event)];
    if (this.fingers.size === 1)
      return this.panTo(this.positionAt(from.map((at, i) => at - to[i])));
    const ratio = this.spread() / this.pinch;
    if (ratio < PINCH_STEP && ratio > 1 / PINCH_STEP) return;
    this.pinch = this.spread();
    const [a, b] = [...this.fingers.values()].map((finger) => this.sharesAt(finger));
    this.zoomBy(
      ratio > 1 ? 2 : 1 / 2,
      a.map((at, i) => (at + b[i]) / 2),
    );
  }

  click(event) {
    const position = this.positionAt(this.sharesAt(event));
    this.goTo(...position.map((at, axis) => clamp(Math.floor(at), 0, this.size[axis] - 1)));
  }

  scroll(event) {
    event.preventDefault();
    this.wheel += event.deltaY;
    if (Math.abs(this.wheel) < WHEEL_STEP) return;
    this.zoomBy(this.wheel < 0 ? 2 : 1 / 2, this.sharesAt(event));
    this.wheel = 0;
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [arrow, ratio] = [ARROWS[event.key], { "+": 2, "=": 2, "-": 1 / 2, 0: 0 }[event.key]];
    if (arrow) this.panTo(this.positionAt(arrow.map((step) => step / 4)));
    else if (ratio !== undefined) this.zoomBy(ratio);
    else if (event.key === "Enter") this.goTo(...this.positionAt([0.5, 0.5]).map(Math.floor));
    else return;
    event.preventDefault();
  }
}
