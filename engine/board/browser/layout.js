// Where each panel goes, and how large its square cells can be.

import { clamp, textWidth } from "./dom.js";

export const TITLE_FONT = "600 15px";
export const SUBTITLE_FONT = "12.5px";

const STACK_BELOW_WIDTH = 520;
const LARGEST_CELL = 60;
const LARGEST_LOW_CELL = 30;
const HEADING = 56;
const LOW_HEADING = 44;
const GAP = 26;
const MARGIN = 4;

// Panels with longer numbers get larger cells; panels of one shape get the same.
function appetite(panel, _, panels) {
  const shape = ({ rows, columns }) => `${rows.length},${columns.length}`;
  const texts = panels.filter((other) => shape(other) === shape(panel)).flatMap(({ text }) => text);
  const longest = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return panel.zoom * (0.52 + 0.12 * clamp(longest, panel.blocks ? 1 : 4, 7));
}

function gutter(panel) {
  return 8 + 6.5 * Math.max(...panel.labels[0].map((label) => label.length));
}

function fitted(panel, largest, width, height) {
  const cell = Math.min(largest, width / panel.columns.length, height / panel.rows.length);
  return cell >= 4 ? Math.floor(cell) : Math.max(cell, 1);
}

function placed(panel, cell, x, y, room, heading) {
  const [width, height] = [panel.columns.length * cell, panel.rows.length * cell];
  return { panel, cell, x: Math.round(x), y: Math.round(y), width, height, room, heading };
}

// Side by side, with the largest cells at which they all fit.
function shelf(panels, width, height, font) {
  const headings = panels.map(({ title, subtitle }) =>
    Math.max(
      textWidth(title, `${TITLE_FONT} ${font}`),
      textWidth(subtitle, `${SUBTITLE_FONT} ${font}`),
    ),
  );
  const appetites = panels.map(appetite);
  let cells, spans, spare;
  for (let base = LARGEST_CELL; base >= 1; base -= 0.5) {
    cells = panels.map((panel, i) =>
      fitted(panel, Math.min(base * appetites[i], LARGEST_CELL), width, height),
    );
    const fairShare = (0.7 * width) / panels.length;
    spans = panels.map(
      (panel, i) =>
        gutter(panel) + Math.max(cells[i] * panel.columns.length, Math.min(headings[i], fairShare)),
    );
    spare = width - spans.reduce((sum, span) => sum + span + GAP, -GAP);
    if (spare >= 0) break;
  }
  const gap = GAP + clamp(spare / (panels.length + 1), 0, 34);
  let x = Math.max(spare - (gap - GAP) * (panels.length - 1), 0) / 2;
  return panels.map((panel, i) => {
    const left = x + gutter(panel);
    x += spans[i] + gap;
    const end = i + 1 < panels.length ? x + gutter(panels[i + 1]) - 12 : width;
    const place = placed(panel, cells[i], left, HEADING, end - left, HEADING);
    return { ...place, jointX: left - gutter(panel) - gap / 2 };
  });
}

function stacked(panels, width, top, largest, height, heading) {
  return panels.map((panel) => {
    const room = width - gutter(panel);
    const cell = fitted(panel, largest, room, height);
    const left = gutter(panel) + (room - cell * panel.columns.length) / 2;
    const place = placed(panel, cell, left, top + heading, width - left, heading);
    top = place.y + place.height + 12;
    return place;
  });
}

function bottomOf(places) {
  return Math.max(...places.map((place) => place.y + place.height));
}

export function layOut(panels, width, height, font) {
  const inner = width - MARGIN;
  const high = panels.filter((panel) => !panel.below);
  const low = panels.filter((panel) => panel.below);
  let places;
  if (width < STACK_BELOW_WIDTH) {
    places = stacked(panels, inner, 0, 44, 340, HEADING);
  } else if (low.length > 1) {
    const each = height / 2 - HEADING - 10;
    places = shelf(high, inner, each, font);
    const drop = bottomOf(places) + 16;
    places.push(...shelf(low, inner, each, font).map((place) => ({ ...place, y: place.y + drop })));
  } else {
    const lowAt = (top) => stacked(low, inner, top, LARGEST_LOW_CELL, 0.24 * height, LOW_HEADING);
    const taken = low.length ? bottomOf(lowAt(12)) : 0;
    places = shelf(high, inner, height - taken - HEADING - MARGIN, font);
    places.push(...lowAt(bottomOf(places) + 12));
  }
  return { places, width, height: Math.ceil(bottomOf(places)) + MARGIN };
}

export function cornerOf(place, cell) {
  const width = place.panel.columns.length;
  return [place.x + (cell % width) * place.cell, place.y + Math.floor(cell / width) * place.cell];
}

export function cellAt(layout, x, y) {
  for (const place of layout.places) {
    const [dx, dy] = [x - place.x, y - place.y];
    if (dx < 0 || dy < 0 || dx >= place.width || dy >= place.height) continue;
    const row = Math.floor(dy / place.cell);
    return { place, cell: row * place.panel.columns.length + Math.floor(dx / place.cell) };
  }
  return null;
}
