// A place is a panel with its spot on the screen. This converts cells, positions and points.

export const SLICE_GAP = 16;

function cellsPerSlice(panel) {
  return panel.rows.length * panel.columns.length;
}

// The slices of a volume stand `across` to a line. Any other panel is a single slice.
export function placed(panel, cell, x, y, { across = panel.slices.length, lineGap = 0, ...more }) {
  const [sliceWidth, sliceHeight] = [panel.columns.length * cell, panel.rows.length * cell];
  [x, y] = [Math.round(x), Math.round(y)];
  const slices = panel.slices.map((_, i) => [
    x + (i % across) * (sliceWidth + SLICE_GAP),
    y + Math.floor(i / across) * (sliceHeight + lineGap),
  ]);
  const width = across * (sliceWidth + SLICE_GAP) - SLICE_GAP;
  const height = slices.at(-1)[1] + sliceHeight - y;
  return { panel, cell, x, y, width, height, slices, sliceWidth, sliceHeight, ...more };
}

export function cornerOf({ panel, slices, cell: side }, cell) {
  const [x, y] = slices[Math.floor(cell / cellsPerSlice(panel))];
  const [within, width] = [cell % cellsPerSlice(panel), panel.columns.length];
  return [x + (within % width) * side, y + Math.floor(within / width) * side];
}

export function cellAt(layout, x, y) {
  for (const place of layout.places) {
    for (const [slice, [left, top]] of place.slices.entries()) {
      const [dx, dy] = [x - left, y - top];
      if (dx < 0 || dy < 0 || dx >= place.sliceWidth || dy >= place.sliceHeight) continue;
      const row = slice * place.panel.rows.length + Math.floor(dy / place.cell);
      return { place, cell: row * place.panel.columns.length + Math.floor(dx / place.cell) };
    }
  }
  return null;
}

// A cell's coordinate along each of the panel's axes.
export function positionOf({ axes }, cell) {
  const position = [];
  for (const shown of axes.toReversed()) {
    position.unshift(shown[cell % shown.length]);
    cell = Math.floor(cell / shown.length);
  }
  return position;
}

// The reverse of `positionOf`. It gives -1 for a position that is out of view.
export function cellOf({ axes }, position) {
  const indices = axes.map((shown, axis) => shown.indexOf(position[axis]));
  if (position.length !== axes.length || indices.includes(-1)) return -1;
  return indices.reduce((cell, index, axis) => cell * axes[axis].length + index);
}

export function positionText(position) {
  return position.length > 1 ? `(${position.join(", ")})` : String(position[0]);
}
