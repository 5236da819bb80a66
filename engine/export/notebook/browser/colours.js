// The cells' colours without plotly.js, which is too large to store in a notebook.

import { html, svg } from "../../../board/browser/dom.js";
import { colourOf } from "../../../board/browser/theme.js";

function imageOf(shades, stops) {
  const canvas = html("canvas", { width: shades[0].length, height: shades.length });
  const pen = canvas.getContext("2d");
  for (const [row, line] of shades.entries())
    for (const [column, shade] of line.entries()) {
      if (shade === null) continue;
      pen.fillStyle = colourOf(shade, stops);
      pen.fillRect(column, row, 1, 1);
    }
  return canvas.toDataURL();
}

// Like Plotly, it makes one image for each slice. The board's exports copy them from there.
export function paintColours(element, layout, theme) {
  const images = layout.places.flatMap(({ panel, slices, cell }) =>
    slices.map(([x, y], slice) => {
      const rows = panel.rows.length;
      const shades = panel.shades.slice(slice * rows, (slice + 1) * rows);
      const [width, height] = [panel.columns.length * cell, rows * cell];
      const href = imageOf(shades, theme.scales[panel.scale]);
      return svg("image", { x, y, width, height, href, style: "image-rendering:pixelated" });
    }),
  );
  const { width, height } = layout;
  element.replaceChildren(svg("svg", { class: "heatmaplayer", width, height }, images));
}
