// The colours, as Plotly heatmaps on axes that count pixels. Hovering never touches them.

export function drawHeatmaps(element, layout, theme) {
  const traces = layout.places.flatMap(({ panel, slices, cell }) =>
    slices.map(([x, y], slice) => ({
      type: "heatmap",
      name: panel.key,
      z: panel.shades.slice(slice * panel.rows.length, (slice + 1) * panel.rows.length),
      zmin: -100,
      zmax: 100,
      x0: x + cell / 2,
      dx: cell,
      y0: y + cell / 2,
      dy: cell,
      colorscale: theme.scales[panel.scale].map((colour, stop) => [stop / 2, colour]),
      showscale: false,
    })),
  );
  const figure = {
    width: layout.width,
    height: layout.height,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: { range: [0, layout.width], visible: false },
    yaxis: { range: [layout.height, 0], visible: false },
  };
  return Plotly.react(element, traces, figure, { staticPlot: true });
}
