// The cells' colours, as one image for each slice. Exports copy the images, and hovering never
// touches them. Plotly makes them in the app, once it has started. Other pages are spared its
// five megabytes.

import { html, svg } from "./dom.js";
import { colourOf } from "./theme.js";

function heatmapsOf(layout) {
  return layout.places.flatMap(({ panel, slices, cell }) =>
    slices.map(([x, y], slice) => {
      const rows = panel.rows.length;
      return { panel, x, y, cell, shades: panel.shades.slice(slice * rows, (slice + 1) * rows) };
    }),
  );
}

// The axes count pixels, so each heatmap lies where the layout put it.
export function plotHeatmaps(element, layout, theme) {
  const traces = heatmapsOf(layout).map(({ panel, x, y, cell, shades }) => ({
    type: "heatmap",
    name: panel.key,
    z: shades,
    zmin: -100,
    zmax: 100,
    x0: x + cell / 2,
    dx: cell,
    y0: y + cell / 2,
    dy: cell,
    colorscale: theme.scales[panel.scale].map((colour, stop) => [stop / 2, colour]),
    showscale: false,
  }));
  const figure = {
    width: layout.width,
    height: layout.height,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: { range: [0, layout.width], visible: false },
    yaxis: { range: [layout.height, 0], visible: false },
  };
  element.querySelector(":scope > .heatmaplayer")?.remove();
  Plotly.react(element, traces, figure, { staticPlot: true });
}

// The same images, without Plotly.
export function paintHeatmaps(element, layout, theme) {
  const images = heatmapsOf(layout).map(({ panel, x, y, cell, shades }) => {
    const canvas = html("canvas");
    paintShades(canvas, shades, panel.scale, theme);
    const size = { width: canvas.width * cell, height: canvas.height * cell };
    const style = "image-rendering:pixelated";
    return svg("image", { x, y, ...size, href: canvas.toDataURL(), style });
  });
  const { width, height } = layout;
  element.replaceChildren(svg("svg", { class: "heatmaplayer", width, height }, images));
}

// Gives the canvas one pixel for each cell.
export function paintShades(canvas, shades, scale, theme) {
  Object.assign(canvas, { width: shades[0].length, height: shades.length });
  const pen = canvas.getContext("2d");
  for (const [shade, cells] of Map.groupBy(shades.flat().entries(), ([, shade]) => shade)) {
    pen.fillStyle = shade === null ? theme.empty : colourOf(shade, theme.scales[scale]);
    for (const [cell] of cells)
      pen.fillRect(cell % canvas.width, Math.floor(cell / canvas.width), 1, 1);
  }
}
