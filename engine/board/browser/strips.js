// The layout of a 1-D case: strips one under another, with room for the taps to fan out.

import { bracketRoom } from "./brackets.js";
import { clamp } from "./dom.js";
import { placed } from "./places.js";

const [SMALLEST_CELL, LARGEST_CELL] = [26, 60];
const LABELS = 20;
const HEADING = 24;
const LETTER = 5; // the width of a digit in the smallest type
const [FAN, SHORT_FAN] = [68, 40];
const GAP = 10;
const JOINT = 26;

// A result's numbering stands under it, out of the fan's way. A run of results shares one.
function numbering(panels) {
  const feeds = (panel) => panels.some(({ fanFrom }) => fanFrom === panel.key);
  const results = [];
  for (const panel of panels) results.push(panel.fanFrom || (results.at(-1) && !feeds(panel)));
  return results.map((result, i) => (!result ? "above" : results[i + 1] ? "none" : "below"));
}

// `headingWidth` is the room for headings on the left. If it is 0, each stands by its numbering.
// Cells never get too small for their numbers, so the layout may come out wider than `width`.
export function layOutStrips(panels, width, height, headingWidth) {
  const labels = numbering(panels);
  // A pair has two fans. On a low screen they give way, so that both sides stay in view.
  const fans = panels.filter(({ fanFrom }) => fanFrom).length;
  const fan = fans > 1 && height < 420 ? SHORT_FAN : FAN;
  const margins = panels.map((panel, i) => {
    const heading = headingWidth ? 0 : HEADING;
    const under = headingWidth ? GAP : HEADING + 2 * GAP;
    if (labels[i] === "above") return [heading + LABELS + bracketRoom(panel, 1), GAP];
    return [panel.fanFrom ? fan - GAP : 0, (labels[i] === "below" ? LABELS : 0) + under];
  });
  const longest = Math.max(...panels.flatMap(({ text }) => text.map(({ length }) => length)));
  const smallest = clamp(4 + LETTER * longest, SMALLEST_CELL, LARGEST_CELL);
  const columns = Math.max(...panels.map((panel) => (panel.indent ?? 0) + panel.columns.length));
  const before = headingWidth ? headingWidth + JOINT : 2;
  const free = margins.reduce((left, [above, below]) => left - above - below, height);
  const fitting = Math.min((width - before) / columns, free / panels.length);
  const cell = Math.floor(clamp(fitting, smallest, LARGEST_CELL));
  const left = Math.max(width - before - columns * cell, 0) / 2;
  let y = 4;
  const places = panels.map((panel, i) => {
    const [above, below] = margins[i];
    const x = left + before + cell * (panel.indent ?? (columns - panel.columns.length) / 2);
    const top = y + above;
    y = top + cell + below;
    const headingAt = headingWidth
      ? [left, top + cell / 2 - (panel.subtitle ? 19 : 10)]
      : [2, (labels[i] === "above" ? top - above : y - 2 * GAP - HEADING) - 4];
    return placed(panel, cell, x, top, {
      headingAt,
      oneLine: !headingWidth,
      room: headingWidth || width,
      jointX: headingWidth && !panel.fanFrom ? x - JOINT / 2 - 2 : 0,
      labels: labels[i],
    });
  });
  return { places, width: Math.max(width, before + columns * cell), height: y - GAP, fans: true };
}
