// Dragging an arrow's head, or its slot, to another pixel or to the zero buffer.

import { ZERO_BUFFER, arrowMark, pointerName, routeTo, slotsOf } from "./arrows.js";
import { clamp } from "./dom.js";
import { centredOn, grip } from "./grip.js";
import { cellAt } from "./places.js";
import { slotBox } from "./rail.js";

const NO_CELL = -1;

// A state is the input's cell under the head, or NO_CELL on the zero buffer's own panel.
function redirecting(board, output, { index, slot, cell: start, pointer: was }) {
  const { layout, theme, data } = board;
  const [{ targets, shifts }, [input]] = [data.arrows, layout.places];
  const pointerAt = (cell) => (cell === NO_CELL ? ZERO_BUFFER : targets[cell]);
  // An average adds a shift to what a slot holds, so it cannot reach the pixels before that.
  const reachable = (cell) =>
    pointerAt(cell) === ZERO_BUFFER
      ? layout.rail.zeroPlace
      : (pointerAt(cell) ?? -1) >= shifts[output];
  const width = input.panel.columns.length;
  return {
    start,
    keys: layout.rail.zeroPlace ? ", Z points it at the zero buffer" : "",
    dragged(point) {
      const spot = cellAt(layout, ...point);
      if (spot && spot.place === layout.rail.zeroPlace) return NO_CELL;
      return spot?.place === input && reachable(spot.cell) ? spot.cell : start;
    },
    nudged(cell, down, across) {
      if (cell === NO_CELL)
        return targets.findIndex((pointer) => pointer >= shifts[output] && pointer !== null);
      const row = clamp(Math.floor(cell / width) + down, 0, input.panel.rows.length - 1);
      const next = row * width + clamp((cell % width) + across, 0, width - 1);
      return reachable(next) ? next : cell;
    },
    typed: (_, key) => (key.toLowerCase() === "z" && layout.rail.zeroPlace ? NO_CELL : undefined),
    edit(cell) {
      const pointer = pointerAt(cell);
      const to = pointer === ZERO_BUFFER ? pointer : pointer - shifts[output];
      return pointer !== was && { kind: "redirect", slot, to };
    },
    preview(cell) {
      const pointer = pointerAt(cell);
      const route = routeTo(layout, index, pointer === ZERO_BUFFER ? NO_CELL : cell);
      const { halo, line } = arrowMark(route, theme.stray, layout, theme, 2.6);
      const target = pointer === ZERO_BUFFER ? "the zero buffer" : `pixel ${pointerName(pointer)}`;
      return { marks: [...halo, ...line], words: `Slot ${slot} → ${target}` };
    },
  };
}

// The keyboard reaches each arrow through its slot, so the heads are left out of its way.
export function redirectGrips(board, output) {
  const { data, layout } = board;
  if (!layout.rail) return [];
  return slotsOf(data, layout, output).flatMap((one) => {
    if (!one.route) return [];
    const drag = redirecting(board, output, one);
    const { x, y, width, height } = slotBox(layout.rail, one.index);
    const title = `Slot ${one.slot}: drag to another pixel`;
    return [
      grip(board, drag, {
        class: "board-slot",
        name: `slot ${one.slot}`,
        "aria-label": `Redirect slot ${one.slot}`,
        title,
        style: `left:${x}px;top:${y}px;width:${width}px;height:${height}px`,
      }),
      grip(board, drag, {
        class: "board-head",
        "data-head": one.slot,
        tabindex: -1,
        "aria-hidden": true,
        title,
        style: `${centredOn(one.route.tip)};--board-cell:${layout.places[0].cell}px`,
      }),
    ];
  });
}
