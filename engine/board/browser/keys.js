// What the keys do while the board itself has the focus.

import { clamp } from "./dom.js";
import { cornerOf, positionOf } from "./places.js";

export const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export const KEYS =
  "Arrow keys move the pin, Page Up and Page Down change panel, Home and End jump, Space plays.";
export const DEPTH_KEYS = "Shift with an arrow key steps through the output's slices.";
export const EDIT_KEYS = "Type a number to change the pinned value. Tab reaches the handles.";

export function press(board, event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const [{ key, shiftKey }, { places }] = [event, board.layout];
  const turn = { PageDown: 1, PageUp: places.length - 1 }[key];
  const arrow = ARROWS[key];
  if (arrow && shiftKey && board.data.depth > 1) board.stepDepth(arrow[0] + arrow[1]);
  else if (arrow) move(board, ...arrow);
  else if (turn) {
    const place = places[(places.indexOf(board.pin.place) + turn) % places.length];
    board.choose({ place, cell: 0 });
  } else if (key === "Home") board.choose(board.sweep()[0]);
  else if (key === "End") board.choose(board.sweep().at(-1));
  else if (key === " ") board.player.toggle();
  else if (key.toLowerCase() === "t") board.walker.move(shiftKey ? -1 : 1);
  else if (key === "Escape" && board.walker.step !== null) board.walker.move(-Infinity);
  else if (key === "Enter" || key === "F2") board.hands.type(board.pin);
  else if (!/^[\d.+−-]$/.test(key) || !board.hands.type(board.pin, key)) return;
  event.preventDefault();
}

// The pin moves as the cells lie on the screen: off a slice's side, it enters the next slice.
function move(board, down, across) {
  const { place, cell } = board.pin;
  const { key, rows, columns, slices, axes } = place.panel;
  if (axes.length === 1 && down) return moveToStrip(board, down);
  const [width, line] = [columns.length, Math.floor(cell / columns.length)];
  const row = (line % rows.length) + down;
  const x = Math.floor(line / rows.length) * width + (cell % width) + across;
  const slice = Math.floor(x / width);
  if (row in rows && slice in slices)
    return board.choose({ place, cell: (slice * rows.length + row) * width + (x % width) });
  if (key !== board.data.lead || !board.data.overview) return;
  const [steps, { size }] = [[0, down, across].slice(-axes.length), board.data.overview];
  board.jump(positionOf(board.lead, cell).map((at, i) => clamp(at + steps[i], 0, size[i] - 1)));
}

// To the nearest cell of the strip above or below.
function moveToStrip(board, down) {
  const { places, fans } = board.layout;
  const place = fans && places[places.indexOf(board.pin.place) + down];
  if (!place) return;
  const [x] = cornerOf(board.pin.place, board.pin.cell);
  const nearest = Math.round((x - place.x) / place.cell);
  board.choose({ place, cell: clamp(nearest, 0, place.panel.columns.length - 1) });
}
