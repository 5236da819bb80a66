// Grips on the border, the window's corner and the input's corner. The board says where they are
// and what a cell's worth of dragging means. This only snaps the pointer to cells.

import { html, svg, textWidth } from "./dom.js";
import { centredOn, grip } from "./grip.js";

const ALONG_ROWS = ["top", "bottom"];
const DEPTH_STEP = 24; // how far a depth is dragged for each slice
const CLEARANCE = 16;
// Which way a grip steps along its edge to get clear of another.
const ASIDE = { top: [-1, 0], bottom: [-1, 0], left: [0, -1], right: [0, -1] };

function outline(place, handle, box) {
  const [[x, y], side] = [place.slices[handle.slice], place.cell];
  const [width, height] = [(box.right - box.left) * side, (box.bottom - box.top) * side];
  return { x: x + box.left * side, y: y + box.top * side, width, height };
}

// A border is held by the middle of its edge, and a size by its bottom right corner.
function gripPoint({ x, y, width, height }, { edit, pulls: [{ edge }] }) {
  if (edit.kind !== "padding") return [x + width, y + height];
  const share = (first, last) => (edge === first ? 0 : edge === last ? 1 : 0.5);
  return [x + width * share("left", "right"), y + height * share("top", "bottom")];
}

function tag([x, y], text, { layout, theme }) {
  const width = textWidth(text, `600 13px ${theme.font}`) + 16;
  const left = Math.max(Math.min(x + 12, layout.width - width), 0);
  const type = { "font-size": 13, "font-weight": 600, fill: theme.paper };
  return [
    svg("rect", { x: left, y: y - 36, width, height: 22, rx: 6, fill: theme.ink }),
    svg("text", { x: left + 8, y: y - 20.5, ...type }, text),
  ];
}

// A state is the list of the handle's numbers.
function resizing(board, handle, box) {
  const [place, start] = [board.placeOf("input"), [handle.value].flat()];
  const pulled = (from, stepsOf) =>
    handle.pulls.reduce(
      (state, pull) => state.with(pull.part, Math.max(from[pull.part] + stepsOf(pull), pull.least)),
      from,
    );
  const along = ({ edge }, down, across) => (ALONG_ROWS.includes(edge) ? down : across);
  const cellsPerStep = ({ pitch }) => (box ? pitch : 1);
  return {
    start,
    dragged: (_, [across, down]) =>
      pulled(start, (pull) =>
        Math.round(
          along(pull, down, across) / (box ? place.cell : DEPTH_STEP) / cellsPerStep(pull),
        ),
      ),
    nudged: (state, down, across) =>
      pulled(state, (pull) => along(pull, down, across) * Math.sign(cellsPerStep(pull))),
    edit: (state) => ({ ...handle.edit, to: Array.isArray(handle.value) ? state : state[0] }),
    preview(state) {
      const words = `${handle.label} ${(box ? state : [state[handle.pulls[0].part]]).join("×")}`;
      if (!box) return { marks: [], words };
      const moved = { ...box };
      for (const { edge, part, pitch } of handle.pulls)
        moved[edge] += (state[part] - start[part]) * pitch;
      const [frame, colour] = [outline(place, handle, moved), board.theme.pointer];
      const paint = { fill: colour, "fill-opacity": 0.12, stroke: colour, "stroke-width": 2.5 };
      const marks = [
        svg("rect", { ...frame, ...paint }),
        ...tag(gripPoint(frame, handle), words, board),
      ];
      return { marks, words };
    },
  };
}

// `output` is the cell of the lead panel whose window is pinned.
export function resizeGrips(board, output) {
  const taken = [];
  return board.data.handles.flatMap((handle) => {
    const box = handle.boxes[handle.boxes.length > 1 ? output : 0];
    if (!box) return [];
    let point = gripPoint(outline(board.placeOf("input"), handle, box), handle);
    // Two grips can fall on one spot, such as the last window's corner and the input's.
    const [dx, dy] = ASIDE[handle.pulls.at(-1).edge];
    while (taken.some(([x, y]) => Math.hypot(x - point[0], y - point[1]) < CLEARANCE))
      point = [point[0] + dx * CLEARANCE, point[1] + dy * CLEARANCE];
    taken.push(point);
    return grip(board, resizing(board, handle, box), {
      class: "board-grip",
      name: handle.label,
      "aria-label": `Drag ${handle.label.toLowerCase()}`,
      title: `${handle.label}: drag to change`,
      "data-kind": handle.edit.kind,
      "data-pulls": handle.pulls.map(({ edge }) => edge).join(" "),
      style: centredOn(point),
    });
  });
}

// A volume's depth has no edge on the screen, so its numbers are dragged sideways.
export function depthGrips(board) {
  return board.data.handles
    .filter(({ boxes }) => !boxes.length)
    .map((handle) => {
      const { label, value, pulls } = handle;
      const attributes = {
        class: "board-scrub",
        name: label,
        "aria-label": `Drag ${label.toLowerCase()}`,
      };
      const now = html("b", {}, String([value].flat()[pulls[0].part]));
      return grip(board, resizing(board, handle, null), attributes, `${label} ↔ `, now);
    });
}
