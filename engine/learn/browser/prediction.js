// The card on which a learner predicts, and then sees the answer and why.

import { html } from "../../board/browser/dom.js";
import { isRight, readings } from "./judging.js";
import { listing } from "./listing.js";
import { prose } from "./prose.js";

export class Prediction {
  // `onReveal(typed)` hears the prediction when the answer appears, and null when it is hidden
  // again. `next` is the button that leaves the step.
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
        html("button", { type: "button", onclick: () => this.reveal([]) }, "Show me"),
      ),
    );
    this.outcome.replaceChildren();
    this.next.remove();
    this.say("");
  }

  listing(options) {
    return this.loop.length ? [listing(this.loop, options)] : [];
  }

  check(event) {
    event.preventDefault();
    const typed = this.question.picksLine
      ? [this.form.querySelector(":checked")?.value ?? ""]
      : this.inputs.map(({ value }) => value.trim());
    const missing = typed.findIndex((text) => !readings(text).length);
    if (missing >= 0) this.prompt(missing, typed[missing]);
    else this.reveal(typed);
  }

  prompt(index, typed) {
    const { fields, picksLine } = this.question;
    const lines = fields[index].label.toLowerCase();
    const wanted = fields.length > 1 ? `the number of ${lines}` : "a number";
    const request = picksLine ? "Pick a line" : `Type ${wanted}`;
    const complaint = typed && `“${typed}” is not a number. `;
    this.say("prompt", `${complaint}${request}, or press Show me.`);
    this.inputs[index]?.focus();
    this.status.scrollIntoView({ block: "nearest" });
  }

  reveal(typed) {
    this.showAnswer(typed);
    this.onReveal(typed); // before scrolling, because a larger board may push the card down
    this.next.focus({ preventScroll: true });
    // If a long explanation leaves no room for all, the verdict wins.
    for (const part of [this.ending, this.status]) part.scrollIntoView({ block: "nearest" });
  }

  // Nothing was typed if the learner pressed Show me.
  showAnswer(typed) {
    const { answer, explanation, fields, picksLine } = this.question;
    const ending = [html("strong", {}, answer), "."];
    const said = `${picksLine ? "line " : ""}${typed.join("×").replaceAll("-", "−")}`;
    if (typed.length !== fields.length) this.say("shown", "The answer is ", ...ending);
    else if (typed.every((text, i) => isRight(text, fields[i])))
      this.say("right", "Right: ", ...ending);
    else this.say("wrong", `You said ${said}. The answer is `, ...ending);
    const again = { class: "step-quiet", onclick: () => this.askAgain() };
    this.form.replaceChildren(...this.listing({ marked: true }));
    this.status.after(this.next);
    this.outcome.replaceChildren(...prose(explanation), html("button", again, "Ask again"));
  }

  askAgain() {
    this.ask();
    this.onReveal(null);
    this.form.querySelector("input").focus();
  }

  say(verdict, ...words) {
    this.status.dataset.verdict = verdict;
    this.status.replaceChildren(...words);
  }
}
