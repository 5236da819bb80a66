// The kernel's loop, with numbered lines. Where it hides a slip, the learner picks a line.

import { html } from "../../board/browser/dom.js";

export function listing(lines, { pickable = false, marked = false }) {
  const rows = lines.map(({ depth, text, shouldBe }, index) => {
    const number = String(index + 1);
    const wrong = marked && shouldBe;
    return html(
      pickable ? "label" : "div",
      { class: wrong ? "step-slip" : undefined },
      pickable && html("input", { type: "radio", name: "line", value: number }),
      html("span", { class: "step-number" }, number),
      html(
        "code",
        { style: `--depth: ${depth}` },
        text,
        wrong && html("ins", {}, `should be: ${shouldBe}`),
      ),
    );
  });
  const role = pickable ? "radiogroup" : "group";
  return html("div", { class: "step-loop", role, "aria-label": "The kernel's loop" }, rows);
}
