// Which cells belong together. The engine worked that out; this only looks it up.

function rowsHolding(link, cell, width) {
  const [y, x] = [Math.floor(cell / width), cell % width];
  const rows = [];
  link.cells.forEach((corner, row) => {
    const [down, across] = [y - Math.floor(corner / width), x - (corner % width)];
    const [height, breadth] = link.sizes?.[row] ?? [1, 1];
    if (corner >= 0 && down >= 0 && down < height && across >= 0 && across < breadth)
      rows.push(row);
  });
  return rows;
}

function cellsIn(link, rows, panel) {
  const [height, width] = [panel.rows.length * panel.slices.length, panel.columns.length];
  const cells = new Set();
  for (const row of rows) {
    const corner = link.cells[row];
    if (corner < 0) continue;
    const [top, left] = [Math.floor(corner / width), corner % width];
    const [down, across] = link.sizes?.[row] ?? [1, 1];
    for (let y = top; y < Math.min(top + down, height); y++) {
      for (let x = left; x < Math.min(left + across, width); x++) cells.add(y * width + x);
    }
  }
  return cells;
}

// The rows of the relation that a cell takes part in.
export function rowsOf(board, panel, cell) {
  const holding = (wanted) =>
    board.links
      .filter((link) => link.panel === panel.key && (link.role === "aimed") === wanted)
      .flatMap((link) => rowsHolding(link, cell, panel.columns.length));
  const reading = holding(false);
  return [...new Set(reading.length ? reading : holding(true))];
}

// The lead panel's cell that a spot belongs to, or null if it has a part in several or in none.
// The input and the zero buffer are where arrows end, so they never choose whose arrows are shown.
export function outputOf(board, { place: { panel }, cell }) {
  if (panel.key === board.lead) return cell;
  if (panel.typing) return null;
  const cells = board.links.find((link) => link.panel === board.lead)?.cells ?? [];
  const outputs = new Set(rowsOf(board, panel, cell).map((row) => cells[row]));
  outputs.delete(-1);
  return outputs.size === 1 ? [...outputs][0] : null;
}

// For each link, its cells in those rows.
export function related(board, rows) {
  return board.links.map((link) => {
    const target = board.panels.find(({ key }) => key === link.panel);
    return { link, cells: cellsIn(link, rows, target) };
  });
}
