// The board: it draws when its data, size or theme changes, and otherwise only moves highlights.

import { ABSENT, drawCells } from "./cells.js";
import { clamp, html, svg } from "./dom.js";
import { save } from "./exports.js";
import { drawHeatmaps } from "./heatmaps.js";
import { drawHighlights } from "./highlights.js";
import { layOut } from "./layout.js";
import { SWATCH, legendEntries } from "./legend.js";
import { copyLettering } from "./lettering.js";
import { drawNavigator } from "./navigator.js";
import { cellAt, cellOf, cornerOf, positionOf } from "./places.js";
import { themeOf } from "./theme.js";
import { DEPTH_KEYS, KEYS, depthChooser, exportButtons, planeChooser } from "./toolbar.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const PLAY_MILLISECONDS = 550;
const REPORT_MILLISECONDS = 200;
const ROOM_UNDER_PANELS = 140;
const ROOM_FOR_DEPTH = 10;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Board {
  // The page that hosts the board may supply any of these. Without them it shows what it has.
  // `onView(moves)` hears where the user went, and may answer by calling `show` with that view's
  // board. `animate(frames)` makes a GIF, and `standalonePage()` gives the page to export into.
  constructor(root, { autoplay = false, ...host } = {}) {
    this.root = root;
    this.host = host;
    this.autoplay = autoplay && !reducedMotion.matches;
    this.build();
    this.redraw = (event) =>
      this.data && root.isConnected && this.draw(event.type === "loadingdone");
    this.observer = new ResizeObserver(() => requestAnimationFrame(this.redraw));
    this.observer.observe(root);
    addEventListener("resize", this.redraw);
    // Text is measured to fit, so it is set again once the page's font has arrived.
    if (document.fonts.status === "loading")
      document.fonts.addEventListener("loadingdone", this.redraw);
  }

  build() {
    this.plot = html("div", { class: "board-plot", "aria-hidden": true });
    this.cells = svg("svg", { class: "board-cells", "aria-hidden": true });
    this.lettering = html("canvas", { "aria-hidden": true });
    this.highlights = svg("svg", { class: "board-highlights", "aria-hidden": true });
    const under = ({ clientX, clientY }) => {
      const box = this.stage.getBoundingClientRect();
      const spot = cellAt(this.layout, clientX - box.left, clientY - box.top);
      return spot && this.exists(spot) ? spot : null;
    };
    this.stage = html(
      "div",
      {
        class: "board-stage",
        tabindex: 0,
        role: "application",
        onpointermove: (event) => this.hover(under(event)),
        onpointerleave: () => this.hover(null),
        onclick: (event) => under(event) && this.choose(under(event)),
        onkeydown: (event) => this.press(event),
      },
      this.plot,
      this.cells,
      this.lettering,
      this.highlights,
    );
    this.scroller = html("div", { class: "board-scroller" }, this.stage);
    this.navigator = html("nav", { class: "board-navigator", "aria-label": "Whole tensor" });
    this.line = html("div", { class: "board-line", role: "status", "aria-atomic": true });
    this.playButton = html("button", {
      class: "board-play",
      title: KEYS,
      onclick: () => this.togglePlay(),
    });
    this.planes = html("span", { class: "board-planes" });
    this.legend = html("span", { class: "board-legend" });
    this.exports = html("span", { class: "board-exports" });
    this.root.className = "board";
    this.root.append(
      html("div", { class: "board-top" }, this.scroller, this.navigator),
      this.line,
      html(
        "div",
        { class: "board-toolbar" },
        this.playButton,
        this.planes,
        this.legend,
        this.exports,
      ),
    );
    this.stop();
  }

  dispose() {
    this.stop();
    clearTimeout(this.reporting);
    this.observer.disconnect();
    removeEventListener("resize", this.redraw);
    document.fonts.removeEventListener("loadingdone", this.redraw);
  }

  // `pin` is the address bar's. It lags while the user moves, and must not pull them back.
  show(source, pin) {
    const changed = source !== this.source;
    if (changed) [this.source, this.data] = [source, JSON.parse(source)];
    const ahead = this.reporting || (!changed && (this.playing || this.reported?.has(String(pin))));
    if (!ahead) [this.pinAddress, this.reported] = [pin, new Set([String(pin)])];
    this.draw(changed);
    if (!ahead) this.pinTo(this.spotAt(pin));
    if (this.autoplay && !pin) this.togglePlay();
    this.autoplay = false;
  }

  draw(force = false) {
    const { data, root } = this;
    this.navigator.hidden = !data.overview;
    root.dataset.rank = this.lead.axes.length;
    const theme = themeOf(root);
    const [width, height] = [this.scroller.clientWidth, this.heightInView()];
    const looks = [width, height, theme.ink, theme.paper, devicePixelRatio].join();
    if (!force && looks === this.looks) return;
    [this.looks, this.theme] = [looks, theme];
    this.layout = layOut(data.panels, Math.max(width, 200), height, theme.font);
    drawHeatmaps(this.plot, this.layout, theme); // first: it measures, and nothing has moved yet
    root.style.setProperty("--board-accent", theme.read);
    this.stage.style.height = `${this.layout.height}px`;
    this.overflows = this.layout.width > Math.max(width, 200);
    this.stage.style.width = this.overflows ? `${this.layout.width}px` : "";
    this.scroller.style.overflow = this.overflows ? "auto hidden" : "";
    this.stage.ariaLabel = `${data.title}. ${KEYS}${data.depth > 1 ? ` ${DEPTH_KEYS}` : ""}`;
    this.line.style.minHeight = "";
    this.cells.replaceChildren(...drawCells(data, this.layout, theme));
    copyLettering(this.cells, this.lettering, this.layout, theme);
    this.drawControls();
    this.hovered = null;
    this.pinTo(this.spotAt(this.pinAddress));
    root.dataset.draws = Number(root.dataset.draws ?? 0) + 1;
  }

  drawControls() {
    const { data, theme } = this;
    const focused = this.root.contains(document.activeElement) && document.activeElement;
    const swatch = (marks) =>
      svg("svg", { width: SWATCH, height: SWATCH, "aria-hidden": true }, marks);
    const entries = legendEntries(data, theme);
    this.legend.replaceChildren(
      ...entries.map(([label, marks]) => html("span", {}, swatch(marks), label)),
    );
    this.planes.replaceChildren(
      ...(data.depth > 1 ? [depthChooser(this)] : []),
      ...data.planes.map((plane) => planeChooser(this, plane)),
    );
    if (!this.exports.firstChild) this.exports.append(...exportButtons(this));
    if (data.overview) {
      this.navigator.replaceChildren(...drawNavigator(data, theme, (...to) => this.jump(...to)));
      this.navigator.inert = !this.host.onView;
    }
    if (focused && !focused.isConnected) {
      (this.planes.querySelector(`[name="${focused.name}"]`) ?? this.stage).focus({
        preventScroll: true,
      });
    }
  }

  // What is left of the window once the page's heading and our own line have their share.
  heightInView() {
    let top = this.root.getBoundingClientRect().top;
    for (let box = this.root; box; box = box.parentElement) top += box.scrollTop;
    const under = ROOM_UNDER_PANELS + (this.data.depth > 1 ? ROOM_FOR_DEPTH : 0);
    return 20 * Math.floor(clamp(innerHeight - top - under, 280, 680) / 20);
  }

  get lead() {
    return this.data.panels.find(({ key }) => key === this.data.lead);
  }

  placeOf(key) {
    return this.layout.places.find(({ panel }) => panel.key === key);
  }

  exists({ place, cell }) {
    return place.panel.kinds?.[cell] !== ABSENT;
  }

  sweep() {
    const place = this.placeOf(this.data.lead);
    return place.panel.text.map((_, cell) => ({ place, cell })).filter((spot) => this.exists(spot));
  }

  // The cell at an address; failing that, the board's own choice, or the first.
  spotAt(address) {
    for (const [key, ...position] of [address, this.data.pin].filter(Boolean)) {
      const place = this.placeOf(key);
      const cell = place ? cellOf(place.panel, position) : -1;
      if (cell >= 0) return { place, cell };
    }
    return this.sweep()[0] ?? { place: this.layout.places[0], cell: 0 };
  }

  pinTo(spot) {
    const { panel, cell: side } = spot.place;
    this.pin = spot;
    this.pinAddress = [panel.key, ...positionOf(panel, spot.cell)];
    this.root.dataset.pin = this.pinAddress;
    this.paint();
    if (!this.overflows) return;
    // A strip that is wider than the screen follows its pin.
    const [[x], { scrollLeft, clientWidth }] = [cornerOf(spot.place, spot.cell), this.scroller];
    this.scroller.scrollLeft = clamp(scrollLeft, x + 4 * side - clientWidth, x - 3 * side);
  }

  hover(spot) {
    if (spot?.place === this.hovered?.place && spot?.cell === this.hovered?.cell) return;
    this.hovered = spot;
    this.paint();
  }

  paint() {
    const focus = this.hovered ?? this.pin;
    this.highlights.replaceChildren(
      ...drawHighlights(this.data, this.layout, this.theme, focus, this.pin),
    );
    const caption = focus.place.panel.captions[focus.cell] ?? "";
    if (caption !== this.caption) {
      const marked = (text) =>
        text.split(/[⟦⟧]/).map((part, i) => (i % 2 ? html("mark", {}, part) : part));
      this.line.replaceChildren(...caption.split("\n").map((text) => html("p", {}, marked(text))));
    }
    this.caption = caption;
    // The line only ever grows, so that the page below does not jump under the pointer.
    this.line.style.minHeight = `${this.line.offsetHeight}px`;
  }

  choose(spot) {
    this.stop();
    this.hovered = null;
    this.pinTo(spot);
    this.reportSoon();
  }

  jump(position, planes = {}) {
    const address = [this.data.lead, ...position];
    const samePlane = this.data.planes.every(({ key, shown }) => (planes[key] ?? shown) === shown);
    if (samePlane && cellOf(this.lead, position) >= 0) return this.choose(this.spotAt(address));
    if (!this.host.onView) return;
    this.stop();
    this.pinAddress = address;
    this.report(planes);
  }

  // The pin keeps its row and column, if it is on an output.
  goToDepth(depth) {
    const [key, ...position] = this.pinAddress;
    const onOutput = String(this.placeOf(key).panel.axes) === String(this.lead.axes);
    const [, row, column] = onOutput ? position : positionOf(this.lead, 0);
    this.jump([clamp(depth, 0, this.data.depth - 1), row, column]);
  }

  // The pin may be ahead of the picture, when the user steps faster than new boards arrive.
  stepDepth(step) {
    const [key, depth] = this.pinAddress;
    this.goToDepth((key === this.data.lead ? depth : this.lead.axes[0][0]) + step);
  }

  reportSoon() {
    clearTimeout(this.reporting);
    if (this.host.onView) this.reporting = setTimeout(() => this.report(), REPORT_MILLISECONDS);
  }

  report(changes = {}) {
    clearTimeout(this.reporting);
    this.reporting = null;
    const pin = String(this.pinAddress);
    this.reported.add(pin);
    const scrolls = this.data.overview || this.data.depth > 1;
    const origin = scrolls ? String(positionOf(this.lead, 0)) : "0";
    const planes = Object.fromEntries(this.data.planes.map(({ key, shown }) => [key, shown]));
    this.host.onView({ pin, origin, ...planes, ...changes });
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { places } = this.layout;
    const turn = { PageDown: 1, PageUp: places.length - 1 }[event.key];
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey && this.data.depth > 1) this.stepDepth(arrow[0] + arrow[1]);
    else if (arrow) this.move(...arrow);
    else if (turn)
      this.choose({
        place: places[(places.indexOf(this.pin.place) + turn) % places.length],
        cell: 0,
      });
    else if (event.key === "Home") this.choose(this.sweep()[0]);
    else if (event.key === "End") this.choose(this.sweep().at(-1));
    else if (event.key === " ") this.togglePlay();
    else return;
    event.preventDefault();
  }

  // The pin moves as the cells lie on the screen: off a slice's side, it enters the next slice.
  move(down, across) {
    const { place, cell } = this.pin;
    const { key, rows, columns, slices, axes } = place.panel;
    if (axes.length === 1 && down) return this.moveToStrip(down);
    const [width, line] = [columns.length, Math.floor(cell / columns.length)];
    const row = (line % rows.length) + down;
    const x = Math.floor(line / rows.length) * width + (cell % width) + across;
    const slice = Math.floor(x / width);
    if (row in rows && slice in slices)
      return this.choose({ place, cell: (slice * rows.length + row) * width + (x % width) });
    if (key !== this.data.lead || !this.data.overview) return;
    const [steps, { size }] = [[0, down, across].slice(-axes.length), this.data.overview];
    this.jump(positionOf(this.lead, cell).map((at, i) => clamp(at + steps[i], 0, size[i] - 1)));
  }

  // To the nearest cell of the strip above or below.
  moveToStrip(down) {
    const { places, fans } = this.layout;
    const place = fans && places[places.indexOf(this.pin.place) + down];
    if (!place) return;
    const [x] = cornerOf(this.pin.place, this.pin.cell);
    const nearest = Math.round((x - place.x) / place.cell);
    this.choose({ place, cell: clamp(nearest, 0, place.panel.columns.length - 1) });
  }

  step() {
    const stops = this.sweep();
    const now = stops.findIndex(
      ({ place, cell }) => place === this.pin.place && cell === this.pin.cell,
    );
    this.pinTo(stops[(now + 1) % stops.length]);
  }

  // For those who ask for less motion, play is one step at a time.
  togglePlay() {
    if (this.playing) return this.choose(this.pin);
    this.hovered = null;
    if (!this.autoplay) this.step();
    if (reducedMotion.matches) return this.choose(this.pin);
    this.playing = setInterval(
      () => this.step(),
      this.autoplay ? 2 * PLAY_MILLISECONDS : PLAY_MILLISECONDS,
    );
    this.playButton.textContent = "Pause";
    this.line.ariaLive = "off";
  }

  stop() {
    clearInterval(this.playing);
    this.playing = null;
    this.playButton.textContent = reducedMotion.matches ? "Step" : "Play";
    this.line.ariaLive = "polite";
  }

  saveGif(base64) {
    save(`data:image/gif;base64,${base64}`, "gif");
  }
}
