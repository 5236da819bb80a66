// One output's slots, each with an arrow to the pixel or the zero buffer that it points at.

import { clamp, svg, textWidth } from "./dom.js";
import { cornerOf, positionOf, positionText } from "./places.js";
import { slotBox } from "./rail.js";
import { SUBTITLE_FONT, TITLE_FONT } from "./theme.js";

export const ZERO_BUFFER = -1;

const WIDEST_LANE = 5;
const SMALLEST_LABELLED = 9;

// To a pixel, an arrow runs along the line above its row, so that it covers no number. `lane`
// lifts it clear of the arrows to nearer pixels of that row.
function toPixel(rail, index, input, cell, lane = 0) {
  const { x, y, height } = slotBox(rail, index);
  const [[left, top], side] = [cornerOf(input, cell), input.cell];
  const [start, level] = [y + height / 2, top + 1 - lane];
  const tip = [left + 0.68 * side, top + 0.33 * side];
  const turn = tip[0] + (tip[1] - level);
  const straight = turn + 0.25 * side;
  const entry = Math.max(input.x + input.width, straight);
  const bend = (x + entry) / 2;
  const d = `M${x} ${start}C${bend} ${start} ${bend} ${level} ${entry} ${level}H${straight}`;
  return { d: `${d}Q${turn} ${level} ${tip[0] + 3} ${tip[1] - 3}`, tip, angle: 135 };
}

function toZeroBuffer(rail, index) {
  const [{ x, y, width, height }, zero] = [slotBox(rail, index), rail.zeroPlace];
  const [right, start] = [x + width, y + height / 2];
  if (rail.under) {
    const tip = [zero.x + zero.cell / 2, zero.y - 1];
    const d = `M${right} ${start}Q${tip[0]} ${start} ${tip[0]} ${Math.min(start + 24, tip[1] - 6)}`;
    return { d: `${d}V${tip[1] - 6}`, tip, angle: 90 };
  }
  const tip = [zero.x - 1, zero.y + zero.cell / 2];
  const bends = `${right + 24} ${start} ${right + 10} ${tip[1]}`;
  return { d: `M${right} ${start}C${bends} ${tip[0] - 7} ${tip[1]}`, tip, angle: 0 };
}

// The way from a slot to a cell of the input or, without one, to the zero buffer.
export function routeTo({ rail, places: [input] }, index, cell, lane) {
  return cell >= 0 ? toPixel(rail, index, input, cell, lane) : toZeroBuffer(rail, index);
}

// Each of an output's slots. One whose pixel is out of view has no `route`.
export function slotsOf({ arrows }, layout, output) {
  const [cells, [input]] = [arrows.cells[output], layout.places];
  const rowOf = (cell) => Math.floor(cell / input.panel.columns.length);
  return arrows.taps.map((tap, index) => {
    const [cell, pointer] = [cells[index], arrows.pointers[output][index]];
    const inRow = [...new Set(cells)].filter((other) => rowOf(other) === rowOf(cell));
    const spacing = Math.min(WIDEST_LANE, (0.33 * input.cell) / inRow.length);
    const lane = spacing * inRow.filter((other) => other > cell).length;
    const shown = cell >= 0 || (pointer === ZERO_BUFFER && layout.rail.zeroPlace);
    const [slot, stray] = [arrows.slots[output][index], arrows.strays[output][index]];
    return {
      tap,
      index,
      slot,
      cell,
      pointer,
      stray,
      route: shown && routeTo(layout, index, cell, lane),
    };
  });
}

export function arrowMark({ d, tip, angle }, colour, layout, theme, thickness = 1.6) {
  const size = clamp(layout.places[0].cell / 4.5, 5, 9);
  const head = `M1 0l${-size - 1} ${size / 2}q2 ${-size / 2} 0 ${-size}z`;
  const halo = { stroke: theme.paper, "stroke-opacity": 0.85, "stroke-linejoin": "round" };
  const transform = `translate(${tip}) rotate(${angle})`;
  return {
    halo: [
      svg("path", { d, fill: "none", ...halo, "stroke-width": thickness + 2.2 }),
      svg("path", { d: head, transform, ...halo, "stroke-width": 2.2 }),
    ],
    line: [
      svg("path", { d, fill: "none", stroke: colour, "stroke-width": thickness }),
      svg("path", { d: head, transform, fill: colour }),
    ],
  };
}

export function pointerName(pointer) {
  return pointer >= 0 ? `#${pointer}` : pointer === ZERO_BUFFER ? "Z" : "";
}

function slotMark({ index, slot, pointer }, colour, rail, theme) {
  const box = slotBox(rail, index);
  const [name, baseline] = [pointerName(pointer), box.y + box.height / 2];
  const ems = textWidth(`${slot} ${name}`, `700 100px ${theme.font}`) / 100;
  const size = Math.min(13, box.height - 0.5, (box.width - 12) / ems);
  const words = (x, text, more) =>
    svg("text", { x, y: baseline + 0.35 * size, "font-size": size, ...more }, text);
  return [
    svg("rect", { ...box, rx: Math.min(5, box.height / 3), fill: theme.paper, stroke: colour }),
    ...(box.height < SMALLEST_LABELLED
      ? []
      : [
          words(box.x + 6, String(slot), { fill: theme.muted }),
          words(box.x + box.width - 6, name, {
            fill: colour,
            "font-weight": 700,
            "text-anchor": "end",
          }),
        ]),
  ];
}

// If `taps` holds any, the other slots fade.
export function drawArrows(board, layout, theme, output, taps) {
  const { rail } = layout;
  if (!rail) return [];
  const lead = board.panels.find(({ key }) => key === board.lead);
  const thickness = rail.slots > 16 ? 1.1 : 1.7;
  const marks = slotsOf(board, layout, output).map((one) => {
    const colour = one.stray ? theme.stray : one.pointer >= 0 ? theme.pointer : theme.muted;
    const faded = taps.length && !taps.includes(one.tap);
    const arrow = one.route && arrowMark(one.route, colour, layout, theme, thickness);
    const attributes = { "data-slot": one.slot, opacity: faded ? 0.25 : undefined };
    const parts = [...slotMark(one, colour, rail, theme), ...(arrow ? arrow.line : [])];
    return { halo: arrow && !faded ? arrow.halo : [], line: svg("g", attributes, parts) };
  });
  const heading = (text, font, fill, dy) =>
    svg(
      "text",
      { x: rail.x, y: rail.headingAt[1] + dy, fill, style: `font:${font} ${theme.font}` },
      text,
    );
  return [
    heading("Slots", TITLE_FONT, theme.ink, 15),
    heading(`of output ${positionText(positionOf(lead, output))}`, SUBTITLE_FONT, theme.muted, 32),
    svg(
      "g",
      {},
      marks.flatMap(({ halo }) => halo),
    ),
    ...marks.map(({ line }) => line),
  ];
}
