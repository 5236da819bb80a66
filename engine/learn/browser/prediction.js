// The card on which a learner predicts, and then sees the answer and why.

import { html } from "../../board/browser/dom.js";
import { isRight, readings } from "./judging.js";
import { listing } from "./listing.js";
import { prose } from "./prose.js";

export class Prediction {
  // `onReveal(shown)` hears when the answer appears or is hidden again. `next` leaves the step.
  constructor({ question, loop }, next, onReveal) {
    Object.assign(this, { question, loop, next, onReveal });
    this.form = html("form", { onsubmit: (event) => this.check(event) });
    // A screen reader announces a change only in an element that was there before.
    this.status = html("p", { class: "step-verdict", id: "step-verdict", role: "status" });
    this.outcome = html("div");
    this.ending = html("div", { class: "step-ending" }, this.status, this.outcome);
    const parts = [prose(question.text), this.form, this.ending];
    this.element = html("section", { class: "step-question", "aria-label": "Question" }, ...parts);
    next.setAttribute("aria-describedby", this.status.id);
    this.ask();
  }

  ask() {
    const { fields, picksLine } = this.question;
    const typing = { autocomplete: "off", maxlength: 40, "aria-describedby": this.status.id };
    this.inputs = picksLine ? [] : fields.map(() => html("input", typing));
    this.form.replaceChildren(
      ...this.listing({ pickable: picksLine }),
      html(
        "div",
        { class: "step-row" },
        this.inputs.map((input, i) => html("label", {}, fields[i].label, input)),
        html("button", { class: "step-primary" }, "Check"),
        html("button", { type: "button", onclick: () => this.reveal("shown") }, "Show me"),
      ),
    );
    this.outcome.replaceChildren();
    this.say("");
  }

  listing(options) {
    return this.loop.length ? [listing(this.loop, options)] : [];
  }

  check(event) {
    event.preventDefault();
    const { fields, picksLine } = this.question;
    const typed = picksLine
      ? [this.form.querySelector(":checked")?.value ?? ""]
      : this.inputs.map(({ value }) => value.trim());
    const missing = typed.findIndex((text) => !readings(text).length);
    if (missing >= 0) return this.prompt(missing, typed[missing]);
    if (typed.every((text, i) => isRight(text, fields[i]))) return this.reveal("right");
    this.reveal("wrong", `${picksLine ? "line " : ""}${typed.join("×").replaceAll("-", "−")}`);
  }

  prompt(index, typed) {
    const { fields, picksLine } = this.question;
    const wanted = fields.length > 1 ? `the number of ${fields[index].label.toLowerCase()}` : "a number";
    const request = picksLine ? "Pick a line" : `Type ${wanted}`;
    const complaint = typed && `“${typed}” is not a number. `;
    this.say("prompt", `${complaint}${request}, or press Show me.`);
    this.inputs[index]?.focus();
    this.status.scrollIntoView({ block: "nearest" });
  }

  reveal(verdict, said) {
    const opening = { right: "Right: ", wrong: `You said ${said}. The answer is ` }[verdict];
    this.say(verdict, opening ?? "The answer is ", html("strong", {}, this.question.answer), ".");
    const again = html("button", { class: "step-quiet", onclick: () => this.askAgain() }, "Ask again");
    this.form.replaceChildren(...this.listing({ marked: true }));
    this.outcome.replaceChildren(
      ...prose(this.question.explanation),
      html("div", { class: "step-row" }, this.next, again),
    );
    this.onReveal(true); // first, because a larger board may push the card down
    this.next.focus({ preventScroll: true });
    // If a long explanation leaves no room for both, the verdict wins.
    for (const part of [this.ending, this.status]) part.scrollIntoView({ block: "nearest" });
  }

  askAgain() {
    this.ask();
    this.onReveal(false);
    this.form.querySelector("input").focus();
  }

  say(verdict, ...words) {
    this.status.dataset.verdict = verdict;
    this.status.replaceChildren(...words);
  }
}
