// The layout of the rail: one output's slots in a column beside the input. Its arrows go left to
// the pixels and right to the zero buffer, so the two kinds never cross.

import { clamp } from "./dom.js";
import { placed } from "./places.js";

const WIDE_BOARD = 900;
// The room for the arrows to the pixels, for the slots, and for the zero buffer and its arrows.
const WIDE = { before: 50, width: 60, after: 104, zero: 42 };
const NARROW = { before: 28, width: 54, after: 32, zero: 34, under: true };
const ZERO_ARROWS = 42;
const ZERO_HEADING = 102;
const [SMALLEST_PITCH, LARGEST_PITCH] = [21, 34];
const TALLEST = 300;

// The zero buffer gives up its own place among the panels, and the input makes room for both.
export function withRoomForRail({ panels, arrows }, width) {
  if (!arrows) return panels;
  const zero = panels.find(({ key }) => key === "zero");
  const sizes = width < WIDE_BOARD ? NARROW : WIDE;
  const room = sizes.before + sizes.width + (zero ? sizes.after : 12);
  const rail = { ...sizes, room, zeroPanel: zero, slots: arrows.taps.length };
  const [input, ...others] = panels.filter((panel) => panel !== zero);
  return [{ ...input, rail }, ...others];
}

function railOf({ panel: { rail }, x, y, width, height, headingAt }) {
  const footer = rail.under && rail.zeroPanel ? rail.zero + 14 : 0;
  const least = Math.min(SMALLEST_PITCH, TALLEST / rail.slots);
  const pitch = clamp(height / rail.slots, least, LARGEST_PITCH);
  const top = y + Math.max(height - pitch * rail.slots, 0) / 2;
  const end = Math.max(y + height, top + pitch * rail.slots);
  return { ...rail, x: x + width + rail.before, y: top, pitch, headingAt, bottom: end + footer };
}

export function railBottom(place) {
  return place.panel.rail ? railOf(place).bottom : 0;
}

// Adds the rail, and the zero buffer's place, to places that were laid out with room for them.
export function withRail([input, ...others]) {
  if (!input.panel.rail) return { places: [input, ...others] };
  const rail = railOf(input);
  const places = [{ ...input, room: rail.x - input.x - 8 }, ...others];
  if (!rail.zeroPanel) return { places, rail };
  const [right, middle] = [rail.x + rail.width, rail.y + (rail.pitch * rail.slots) / 2];
  const [x, y] = rail.under
    ? [right - 2, rail.bottom - rail.zero]
    : [right + ZERO_ARROWS, middle - rail.zero / 2];
  const headingAt = rail.under ? [x - ZERO_HEADING, y - 2] : [x, y - 42];
  const zero = placed(rail.zeroPanel, rail.zero, x, y, { headingAt, room: ZERO_HEADING });
  return { places: places.toSpliced(1, 0, zero), rail: { ...rail, zeroPlace: zero } };
}

// The box of the slot at that place on the rail.
export function slotBox({ x, y, width, pitch }, index) {
  const gap = Math.min(4, pitch / 5);
  return { x, y: y + index * pitch + gap / 2, width, height: pitch - gap };
}
