// The board: it draws when its data, size or theme changes, and otherwise only moves highlights.

import { drawCells } from "./cells.js";
import { clamp, html, svg } from "./dom.js";
import { Hands } from "./hands.js";
import { paintHeatmaps, plotHeatmaps } from "./heatmaps.js";
import { drawHighlights } from "./highlights.js";
import { DEPTH_KEYS, EDIT_KEYS, KEYS, press } from "./keys.js";
import { layOut } from "./layout.js";
import { copyLettering } from "./lettering.js";
import { loadPlotly } from "./library.js";
import { ABSENT } from "./marks.js";
import { Navigator } from "./navigator.js";
import { cellAt, cellOf, cornerOf, positionOf } from "./places.js";
import { Player } from "./player.js";
import { outputOf } from "./relation.js";
import { themeOf } from "./theme.js";
import { Toolbar } from "./toolbar.js";
import { editOfCell } from "./typing.js";
import { TAP_KEYS, Walker } from "./walk.js";

const REPORT_MILLISECONDS = 200;
const ROOM_UNDER_PANELS = 140;
const ROOM_FOR_DEPTH = 10;
const ROOM_FOR_ADVICE = 26;

export class Board {
  // The page that hosts the board may supply any of these. Without them it shows what it has.
  // `onView(moves)` hears where the user went, and may answer by calling `show` with that view's
  // board. `animate(frames)` gives a GIF, and `standalonePage()` gives the page to export into.
  // `onEdit(edit)` hears what the user changed; without it there are no handles. `plotly` is the
  // address of plotly.js; without it the board paints its own colours. `height` is the room for
  // the panels, in a page where the window's height says nothing about it.
  //
  // The root sends a "board-tap" event, which bubbles, when the output or the tap in focus changes.
  // Its detail holds their positions, such as `{output: [2, 0], tap: [0, 1]}`; `tap` may be null.
  constructor(root, { autoplay = false, ...host } = {}) {
    this.root = root;
    this.host = host;
    this.autoplay = autoplay;
    this.build();
    this.redraw = (event) =>
      this.data && root.isConnected && this.draw(event.type === "loadingdone");
    this.observer = new ResizeObserver(() => requestAnimationFrame(this.redraw));
    this.observer.observe(root);
    addEventListener("resize", this.redraw);
    root.addEventListener("transitionend", this.redraw); // The theme has changed; see board.css.
    // Text is measured to fit, so it is set again once the page's font has arrived.
    if (document.fonts.status === "loading")
      document.fonts.addEventListener("loadingdone", this.redraw);
  }

  build() {
    this.plot = html("div", { class: "board-plot", "aria-hidden": true });
    this.cells = svg("svg", { class: "board-cells", "aria-hidden": true });
    this.lettering = html("canvas", { "aria-hidden": true });
    this.highlights = svg("svg", { class: "board-highlights", "aria-hidden": true });
    this.line = html("div", { class: "board-line", role: "status", "aria-atomic": true });
    this.hands = new Hands(this);
    this.player = new Player(this);
    this.walker = new Walker(this);
    this.navigator = new Navigator(this);
    this.toolbar = new Toolbar(this);
    // The grips and the field lie on the stage, and see to their own events.
    const under = (event) => {
      const spot = event.target === this.stage && cellAt(this.layout, ...this.pointAt(event));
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
        onclick: (event) => under(event) && this.click(under(event)),
        onkeydown: (event) => event.target === this.stage && press(this, event),
      },
      this.plot,
      this.cells,
      this.lettering,
      this.highlights,
      this.hands.layers,
    );
    this.scroller = html("div", { class: "board-scroller" }, this.stage);
    this.root.className = "board";
    this.root.append(
      html("div", { class: "board-top" }, this.scroller, this.navigator.element),
      html("div", { class: "board-working" }, this.line, this.walker.controls),
      this.toolbar.element,
      this.hands.advice,
    );
  }

  dispose() {
    this.player.stop();
    clearTimeout(this.reporting);
    this.observer.disconnect();
    removeEventListener("resize", this.redraw);
    this.root.removeEventListener("transitionend", this.redraw);
    document.fonts.removeEventListener("loadingdone", this.redraw);
  }

  // `pin` is the last one that the host heard of. If the user has moved on since, it is ignored.
  show(source, pin) {
    const changed = source !== this.source;
    if (changed) [this.source, this.data] = [source, JSON.parse(source)];
    const ahead =
      this.reporting || (!changed && (this.player.playing || this.reported?.has(String(pin))));
    if (!ahead) [this.pinAddress, this.reported] = [pin, new Set([String(pin)])];
    this.draw(changed);
    if (!ahead) this.pinTo(this.spotAt(pin));
    if (this.autoplay && !pin) this.player.autoplay();
    this.autoplay = false;
  }

  draw(force = false) {
    const { data, root } = this;
    this.navigator.element.hidden = !data.overview;
    root.dataset.rank = this.lead.axes.length;
    const theme = themeOf(root);
    const [width, height] = [this.scroller.clientWidth, this.host.height ?? this.heightInView()];
    const looks = [
      width,
      height,
      theme.ink,
      theme.paper,
      devicePixelRatio,
      this.hands.enabled,
    ].join();
    if (!force && looks === this.looks) return;
    [this.looks, this.theme] = [looks, theme];
    this.layout = layOut(data, Math.max(width, 200), height, theme.font);
    this.drawColours(); // Plotly measures the page, which is cheapest before anything has moved.
    root.style.setProperty("--board-pointer", theme.pointer);
    root.style.setProperty("--board-accent", theme.read);
    this.stage.style.height = `${this.layout.height}px`;
    this.overflows = this.layout.width > Math.max(width, 200);
    this.stage.style.width = this.overflows ? `${this.layout.width}px` : "";
    this.scroller.style.overflow = this.overflows ? "auto hidden" : "";
    const keys = [KEYS, TAP_KEYS, data.depth > 1 && DEPTH_KEYS, this.hands.enabled && EDIT_KEYS];
    this.stage.ariaLabel = `${data.title}. ${keys.filter(Boolean).join(" ")}`;
    this.line.style.minHeight = "";
    this.cells.replaceChildren(...drawCells(data, this.layout, theme));
    copyLettering(this.cells, this.lettering, this.layout, theme);
    const focused = root.contains(document.activeElement) && document.activeElement;
    this.toolbar.draw();
    this.hands.draw();
    if (data.overview) this.navigator.draw();
    this.hovered = null;
    this.pinTo(this.spotAt(this.pinAddress));
    if (focused && !focused.isConnected)
      (root.querySelector(`[name="${focused.name}"]`) ?? this.stage).focus({ preventScroll: true });
    root.dataset.draws = Number(root.dataset.draws ?? 0) + 1;
  }

  // Until plotly.js has started, and wherever there is none, the board paints the colours itself.
  drawColours() {
    const { plotly } = this.host;
    const isPlotted = plotly && globalThis.Plotly;
    (isPlotted ? plotHeatmaps : paintHeatmaps)(this.plot, this.layout, this.theme);
    if (isPlotted || !plotly) this.root.dataset.coloured = "";
    // If it cannot be had, the board's own colours stay.
    else this.plotting ??= loadPlotly(plotly).then(() => this.drawColours(), console.warn);
  }

  // What is left of the window once the page's heading and our own line have their share.
  heightInView() {
    let top = this.root.getBoundingClientRect().top;
    for (let box = this.root; box; box = box.parentElement) top += box.scrollTop;
    const under = ROOM_UNDER_PANELS + (this.data.depth > 1 ? ROOM_FOR_DEPTH : 0);
    const advice = this.hands.enabled ? ROOM_FOR_ADVICE : 0;
    return 20 * Math.floor(clamp(innerHeight - top - under - advice, 280, 680) / 20);
  }

  get lead() {
    return this.data.panels.find(({ key }) => key === this.data.lead);
  }

  placeOf(key) {
    return this.layout.places.find(({ panel }) => panel.key === key);
  }

  pointAt({ clientX, clientY }) {
    const box = this.stage.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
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
    // A cell that many outputs share does not choose among them, so the previous output stays.
    const last = Math.max(cellOf(this.lead, this.outputPosition ?? []), 0);
    this.output = outputOf(this.data, spot) ?? last;
    this.outputPosition = positionOf(this.lead, this.output);
    this.hands.follow(this.output);
    this.paint();
    if (!this.overflows) return;
    // A strip that is wider than the screen follows its pin.
    const [[x], { scrollLeft, clientWidth }] = [cornerOf(spot.place, spot.cell), this.scroller];
    this.scroller.scrollLeft = clamp(scrollLeft, x + 4 * side - clientWidth, x - 3 * side);
  }

  hover(spot) {
    if (this.hands.words) return;
    if (spot?.place === this.hovered?.place && spot?.cell === this.hovered?.cell) return;
    this.hovered = spot;
    const typeable = spot && this.hands.enabled && this.isPinned(spot) && editOfCell(spot);
    this.stage.style.cursor = typeable ? "text" : "";
    this.paint();
  }

  isPinned({ place, cell }) {
    return place === this.pin.place && cell === this.pin.cell;
  }

  paint() {
    const { data, hovered, pin } = this;
    this.walker.drawControls();
    const tap = hovered && !this.isPinned(hovered) ? null : this.walker.current;
    const lead = { place: this.placeOf(data.lead), cell: this.output };
    // While something is held, the pinned output's window and arrows show what it belongs to.
    const holding = this.hands.words && !this.hands.fields.firstChild;
    const focus = tap || holding ? lead : (hovered ?? pin);
    const output = (hovered && outputOf(data, focus)) ?? this.output;
    this.highlights.replaceChildren(...drawHighlights(this, { focus, pin, output, tap }));
    this.hands.grips.classList.toggle("board-elsewhere", output !== this.output);
    this.say(this.hands.words || (tap?.caption ?? focus.place.panel.captions[focus.cell] ?? ""));
    this.announce({ output: positionOf(this.lead, output), tap: tap?.position ?? null });
  }

  announce(detail) {
    if (JSON.stringify(detail) === this.announced) return;
    this.announced = JSON.stringify(detail);
    this.root.dispatchEvent(
      new CustomEvent("board-tap", { detail, bubbles: true, composed: true }),
    );
  }

  say(caption) {
    if (caption !== this.caption) {
      const marked = (text) =>
        text.split(/[⟦⟧]/).map((part, i) => (i % 2 ? html("mark", {}, part) : part));
      this.line.replaceChildren(...caption.split("\n").map((text) => html("p", {}, marked(text))));
    }
    this.caption = caption;
    // The line only ever grows, so that the page below does not jump under the pointer.
    this.line.style.minHeight = `${this.line.offsetHeight}px`;
  }

  // A second click on a value opens it for typing.
  click(spot) {
    if (!(this.isPinned(spot) && this.hands.type(spot))) this.choose(spot);
  }

  // A move that is still waiting to be reported goes first, so that the edit's board keeps it.
  edit(edit) {
    if (this.reporting) this.report();
    this.host.onEdit(edit);
  }

  choose(spot) {
    this.player.stop();
    this.hovered = null;
    this.pinTo(spot);
    this.reportSoon();
  }

  jump(position, planes = {}) {
    const address = [this.data.lead, ...position];
    const samePlane = this.data.planes.every(({ key, shown }) => (planes[key] ?? shown) === shown);
    if (samePlane && cellOf(this.lead, position) >= 0) return this.choose(this.spotAt(address));
    if (!this.host.onView) return;
    this.player.stop();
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
    const zoom = this.data.overview?.region ? this.navigator.thumbnail.zoom : "0";
    this.host.onView({ pin, origin, zoom, ...planes, ...changes });
  }
}
