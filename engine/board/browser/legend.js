// A key to the patterns, glyphs and frames that this board really uses.

import { bracketMark } from "./brackets.js";
import { rectangle, svg } from "./dom.js";
import { frameMark } from "./highlights.js";
import { FLAGS, KINDS, flagMark, kindMark, outlineLabels, outlineMark } from "./marks.js";

export const SWATCH = 18;

export function legendEntries(board, theme) {
  const square = rectangle(1, 1, SWATCH - 2, SWATCH - 2);
  const ground = () =>
    svg("path", { d: square, fill: theme.empty, stroke: theme.faint, "stroke-width": 0.5 });
  const used = (table, field) =>
    table.filter(
      ({ label }, code) => label && board.panels.some((panel) => panel[field]?.includes(code)),
    );
  const worded = ({ name, label }) => board.legend[name] ?? label;
  const frames = board.links.filter((link) => link.label && link.cells.some((cell) => cell >= 0));
  const [bracket] = board.panels.flatMap((panel) => panel.brackets);
  const bar = () => [bracketMark(0, 2, SWATCH, SWATCH - 4, bracket.label, theme)];
  return [
    ...(bracket ? [["a window and its length", bar()]] : []),
    ...used(KINDS, "kinds").map((kind) => [worded(kind), [ground(), kindMark(kind, square)]]),
    ...used(FLAGS, "flags").map((flag) => [
      worded(flag),
      [ground(), flagMark(flag, [[SWATCH - 37, 1]], 36, theme)],
    ]),
    ...outlineLabels(board.panels).map((label, index) => [
      label,
      [outlineMark(index, square, theme)],
    ]),
    ...new Map(frames.map(({ label, role }) => [label, [frameMark(role, square, theme)]])),
  ];
}
