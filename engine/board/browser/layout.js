// Where each panel goes, and how large its square cells can be.

import { bracketRoom } from "./brackets.js";
import { clamp, textWidth } from "./dom.js";
import { SLICE_GAP, placed } from "./places.js";
import { railBottom, withRail, withRoomForRail } from "./rail.js";
import { layOutStrips } from "./strips.js";
import { SUBTITLE_FONT, TITLE_FONT } from "./theme.js";

const STACK_BELOW_WIDTH = 520;
const LARGEST_CELL = 60;
const LARGEST_LOW_CELL = 30;
const HEADING = 56;
const LOW_HEADING = 44;
const TIGHT_HEADING = 32;
const SLICE_HEADING = 19;
const SMALLEST_WRAPPED_CELL = 24;
const SMALLEST_TIGHT_CELL = 18;
const WIDEST_STRIP_HEADING = 190;
const WORTH_WRAPPING = 1.15;
const GAP = 26;
const MARGIN = 4;

// Panels with longer numbers get larger cells; panels of one shape get the same.
function relativeCell(panel, panels) {
  const shape = ({ rows, columns }) => `${rows.length},${columns.length}`;
  const texts = panels.filter((other) => shape(other) === shape(panel)).flatMap(({ text }) => text);
  const longest = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return panel.zoom * (0.52 + 0.12 * clamp(longest, panel.blocks ? 1 : 4, 7));
}

function gutter(panel) {
  return 8 + 6.5 * Math.max(...panel.labels[0].map((label) => label.length));
}

function headingWidth({ title, subtitle }, font, oneLine = false) {
  const first = textWidth(title, `${TITLE_FONT} ${font}`);
  const second = textWidth(subtitle, `${SUBTITLE_FONT} ${font}`);
  return oneLine ? first + 10 + second : Math.max(first, second);
}

function isVolume(panel) {
  return panel.axes.length === 3;
}

// The width that a panel needs besides its cells, with that many slices side by side.
function trimmings(panel, across = panel.slices.length) {
  return (across - 1) * SLICE_GAP + bracketRoom(panel, 0) + (panel.rail?.room ?? 0);
}

function fitted(panel, largest, width, height, across = panel.slices.length) {
  const wide = (width - trimmings(panel, across)) / (across * panel.columns.length);
  const cell = Math.min(largest, wide, (height - bracketRoom(panel, 1)) / panel.rows.length);
  return cell >= 4 ? Math.floor(cell) : Math.max(cell, 1);
}

// Side by side, with the largest cells at which they all fit.
function shelf(panels, width, top, height, font, heading = HEADING) {
  const oneLine = heading === TIGHT_HEADING;
  const headings = panels.map((panel) => headingWidth(panel, font, oneLine));
  const ratios = panels.map((panel) => relativeCell(panel, panels));
  let cells, spans, spare;
  for (let base = LARGEST_CELL; base >= 1; base -= 0.5) {
    cells = panels.map((panel, i) =>
      fitted(panel, Math.min(base * ratios[i], LARGEST_CELL), width, height),
    );
    const fairShare = (0.7 * width) / panels.length;
    spans = panels.map((panel, i) => {
      const drawn = cells[i] * panel.columns.length * panel.slices.length + trimmings(panel);
      return gutter(panel) + Math.max(drawn, Math.min(headings[i], fairShare));
    });
    spare = width - spans.reduce((sum, span) => sum + span + GAP, -GAP);
    if (spare >= 0) break;
  }
  const gap = GAP + clamp(spare / (panels.length + 1), 0, 34);
  const y = top + heading + (panels.some(isVolume) ? SLICE_HEADING : 0);
  let x = Math.max(spare - (gap - GAP) * (panels.length - 1), 0) / 2;
  return panels.map((panel, i) => {
    const left = x + gutter(panel);
    x += spans[i] + gap;
    const end = i + 1 < panels.length ? x + gutter(panels[i + 1]) - 12 : width;
    const jointX = left - gutter(panel) - gap / 2;
    const headingAt = [Math.round(left), top - (oneLine ? 6 : 0)];
    return placed(panel, cells[i], left, y, { headingAt, oneLine, room: end - left, jointX });
  });
}

// One under another. Slices that would get too small side by side go on to a further line.
function stacked(panels, width, top, largest, height, heading) {
  return panels.map((panel) => {
    const room = width - gutter(panel);
    let across = panel.slices.length;
    while (across > 1 && fitted(panel, largest, room, height, across) < SMALLEST_WRAPPED_CELL)
      across--;
    const cell = fitted(panel, largest, room, height, across);
    const drawn = cell * panel.columns.length * across + trimmings(panel, across);
    const left = Math.round(gutter(panel) + (room - drawn) / 2);
    const place = placed(panel, cell, left, top + heading + (isVolume(panel) ? SLICE_HEADING : 0), {
      across,
      lineGap: bracketRoom(panel, 1) + SLICE_HEADING + GAP,
      headingAt: [left, top],
      oneLine: heading === LOW_HEADING,
      room: width - left,
    });
    top = bottomOf([place]) + 12;
    return place;
  });
}

function bottomOf(places) {
  return Math.max(
    ...places.map((place) => place.y + place.height + bracketRoom(place.panel, 1)),
    ...places.map(railBottom),
  );
}

// Two shelves of grids get half the height each. Those of volumes share it by their rows.
function twoShelves(high, low, width, height, font) {
  const [above, below] = [high, low].map((one) => Math.max(...one.map(({ rows }) => rows.length)));
  const volumes = high.some(isVolume);
  const freeUnder = (heading) => height - 2 * (heading + 10 + (volumes ? SLICE_HEADING : 0));
  // Where volumes are short of room, their headings give way before their cells do.
  const tight = volumes && freeUnder(HEADING) < (above + below) * SMALLEST_WRAPPED_CELL;
  const heading = tight ? TIGHT_HEADING : HEADING;
  const [room, share] = volumes
    ? [Math.max(freeUnder(heading), (above + below) * SMALLEST_TIGHT_CELL), above / (above + below)]
    : [freeUnder(heading), 0.5];
  const bars = volumes && high.length === 1 ? bracketRoom(high[0], 1) * (1 - share) : 0;
  // Two sides of a pair line up: the upper shelf keeps room for what only the lower one has.
  const spacers = volumes && high.length > 1 ? low.slice(high.length) : [];
  const upper = shelf([...high, ...spacers], width, 0, room * share + bars, font, heading);
  const places = upper.slice(0, high.length);
  const top = bottomOf(places) + (tight ? 8 : 16);
  return [...places, ...shelf(low, width, top, room * (1 - share) - bars, font, heading)];
}

// The panels of one shelf on two, if they may wrap and their cells then grow by enough.
function wrapped(places, width, height, font) {
  const panels = places.map(({ panel }) => panel);
  const at = panels.findIndex(({ mayWrap }) => mayWrap);
  if (at < 0) return null;
  const two = twoShelves(panels.slice(0, at), panels.slice(at), width, height, font);
  const smallest = (some) => Math.min(...some.map(({ cell }) => cell));
  return smallest(two) > WORTH_WRAPPING * smallest(places) ? two : null;
}

function grids(panels, width, height, font) {
  const high = panels.filter((panel) => !panel.below);
  const low = panels.filter((panel) => panel.below);
  if (width + MARGIN < STACK_BELOW_WIDTH) return stacked(panels, width, 0, 44, 340, HEADING);
  if (low.length > 1 || low.some(isVolume)) return twoShelves(high, low, width, height, font);
  const lowAt = (top) => stacked(low, width, top, LARGEST_LOW_CELL, 0.24 * height, LOW_HEADING);
  const taken = low.length ? bottomOf(lowAt(12)) : 0;
  const places = shelf(high, width, 0, height - taken - HEADING - MARGIN, font);
  return wrapped(places, width, height, font) ?? [...places, ...lowAt(bottomOf(places) + 12)];
}

export function layOut(board, width, height, font) {
  const panels = withRoomForRail(board, width);
  if (panels.every(({ axes }) => axes.length === 1)) {
    const widest = Math.max(...panels.map((panel) => headingWidth(panel, font)));
    const beside = width < STACK_BELOW_WIDTH ? 0 : Math.min(widest + 1, WIDEST_STRIP_HEADING);
    const strips = layOutStrips(panels, width - MARGIN, height, beside);
    return { ...strips, width: strips.width + MARGIN, height: strips.height + MARGIN };
  }
  const places = grids(panels, width - MARGIN, height, font);
  return { ...withRail(places), width, height: Math.ceil(bottomOf(places)) + MARGIN };
}
