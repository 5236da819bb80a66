// An ordinary Plotly chart in the page's colours. It shares the board's copy of plotly.js.

import { loadPlotly } from "./library.js";
import { themeOf } from "./theme.js";

export class Chart {
  // `plotly` is the address of plotly.js, if the page has not loaded it.
  constructor(root, { plotly } = {}) {
    this.root = root;
    this.plotly = plotly;
    root.className = "board-chart";
    this.observer = new ResizeObserver(() => root.clientWidth && this.draw());
    this.observer.observe(root);
  }

  // `figure` has Plotly's `data` and `layout`.
  show(figure) {
    this.figure = figure;
    this.draw();
  }

  async draw() {
    await loadPlotly(this.plotly);
    if (!this.root.isConnected) return;
    const { ink, muted, paper, font, scales } = themeOf(this.root);
    const axis = { automargin: true, zeroline: false, gridcolor: scales.plain[0] };
    const looks = {
      font: { family: font, color: muted, size: 12 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      hoverlabel: { bgcolor: paper, bordercolor: muted, font: { family: font, color: ink } },
      xaxis: axis,
      yaxis: { ...axis, ticklabelstandoff: 6 },
    };
    const { data, layout } = this.figure;
    const themed = { ...layout, width: this.root.clientWidth, template: { layout: looks } };
    Plotly.react(this.root, data, themed, { displayModeBar: false });
  }

  dispose() {
    this.observer.disconnect();
    globalThis.Plotly?.purge(this.root);
  }
}
