// A button that is dragged, by mouse, finger or arrow keys. Nothing is sent until it is dropped.

import { html } from "./dom.js";
import { ARROWS } from "./keys.js";

const SLACK = 4; // A press that moves less far is no drag.

// `drag` says what the grip means. Its states are plain data:
//   start                          the state at rest
//   dragged(point, distance)       the state under the pointer
//   nudged(state, down, across)    the state after an arrow key
//   typed(state, key)              the state after another key, if that means anything
//   preview(state)                 the marks to draw, and the words for the line
//   edit(state)                    the edit to send
export function grip(board, drag, attributes, ...children) {
  let state = drag.start;
  let pressedAt = null;
  const isMoved = () => JSON.stringify(state) !== JSON.stringify(drag.start);
  const moveTo = (next, advice) => {
    state = next;
    const { marks, words } = drag.preview(state);
    board.hands.preview(marks, `${words}\n${advice}`);
  };
  const letGo = (keep) => {
    const edit = keep && isMoved() && drag.edit(state);
    [state, pressedAt] = [drag.start, null];
    board.hands.letGo(edit);
  };
  const keys = `Arrow keys move it${drag.keys ?? ""}, Enter applies, and Escape cancels.`;
  const mouse = "Let go to apply. Escape cancels.";
  return html(
    "button",
    {
      ...attributes,
      "aria-description": keys,
      onpointerdown(event) {
        if (event.button) return;
        pressedAt = board.pointAt(event);
        event.currentTarget.setPointerCapture(event.pointerId);
        moveTo(drag.start, "Drag to change it.");
      },
      onpointermove(event) {
        if (!pressedAt) return;
        const point = board.pointAt(event);
        const distance = point.map((at, axis) => at - pressedAt[axis]);
        if (isMoved() || Math.hypot(...distance) > SLACK)
          moveTo(drag.dragged(point, distance), mouse);
      },
      onpointerup: () => pressedAt && letGo(true),
      onpointercancel: () => letGo(false),
      onfocus: ({ target }) => target.matches(":focus-visible") && moveTo(state, keys),
      onblur: () => pressedAt || letGo(false),
      onkeydown(event) {
        if (event.altKey || event.ctrlKey || event.metaKey) return;
        const arrow = ARROWS[event.key];
        const next = arrow ? drag.nudged(state, ...arrow) : drag.typed?.(state, event.key);
        if (next !== undefined) moveTo(next, keys);
        else if (["Enter", " ", "Escape"].includes(event.key)) letGo(event.key !== "Escape");
        else return;
        event.preventDefault();
      },
    },
    ...children,
  );
}

// The style that centres a grip on a point.
export function centredOn([x, y]) {
  return `left:${x}px;top:${y}px`;
}
