// Bars beside a panel that show how far each adaptive window reaches. Where two windows share a
// pixel, their bars lie in different lanes.

import { svg } from "./dom.js";

const THICKNESS = 13;
const LANE = 15;
const MARGIN = 5;
const STRIP_LABELS = 15;

function inLanes(panel, axis) {
  const ends = [];
  return panel.brackets
    .filter((bracket) => bracket.axis === axis)
    .map((bracket) => {
      const free = ends.findIndex((end) => end < bracket.first);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = bracket.last;
      return { ...bracket, lane };
    });
}

// The width of the bars that run along one axis.
export function bracketRoom(panel, axis) {
  return Math.max(0, ...inLanes(panel, axis).map(({ lane }) => MARGIN + (lane + 1) * LANE));
}

export function bracketMark(x, y, width, height, label, theme) {
  const middle = { x: x + width / 2, y: y + height / 2 + 3.6, "text-anchor": "middle" };
  return svg(
    "g",
    { "data-bracket": label },
    svg("rect", { x, y, width, height, rx: 4, fill: theme.read, opacity: 0.3 }),
    svg("text", { ...middle, fill: theme.ink, "font-size": 10.5, "font-weight": 600 }, label),
  );
}

// They lie under each slice and right of the last. A strip has its fan below, so they lie above.
export function drawBrackets({ panel, cell, x, width, slices, sliceHeight, labels }, theme) {
  const length = ({ first, last }) => (last - first + 1) * cell - 4;
  const across = slices.flatMap(([left, top]) =>
    inLanes(panel, 1).map((bar) => {
      const away = MARGIN + bar.lane * LANE;
      const y = labels ? top - STRIP_LABELS - away - THICKNESS : top + sliceHeight + away;
      return bracketMark(left + bar.first * cell + 2, y, length(bar), THICKNESS, bar.label, theme);
    }),
  );
  const down = inLanes(panel, 0).map((bar) => {
    const corner = [x + width + MARGIN + bar.lane * LANE, slices[0][1] + bar.first * cell + 2];
    return bracketMark(...corner, THICKNESS, length(bar), bar.label, theme);
  });
  return [...across, ...down];
}
