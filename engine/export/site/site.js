// Brings a page of the static course to life: its step, its board, or the gallery's search.

import { Board } from "../../board/browser/board.js";
import { Step } from "../../learn/browser/step.js";

function draw(Drawing, holder, host) {
  const root = holder.appendChild(document.createElement("div"));
  new Drawing(root, host).show(holder.querySelector("script").text, null);
}

// The history's entry keeps the prediction, so that Back and a reload return to it.
function drawStep(holder) {
  draw(Step, holder, {
    prediction: history.state?.prediction,
    onPrediction: (prediction) => history.replaceState({ prediction }, ""),
    onNext: () => location.assign(holder.dataset.onward),
  });
}

// As in the app, every word of the query must begin one of the words that the engine lists.
function search(query) {
  const lowered = query.toLowerCase().replaceAll("×", "x");
  const words = lowered.match(/[\p{L}\p{N}]+/gu) ?? [];
  const cards = [...document.querySelectorAll("[data-words]")];
  for (const card of cards)
    card.hidden = !words.every((word) => ` ${card.dataset.words}`.includes(` ${word}`));
  const count = cards.filter((card) => !card.hidden).length;
  const found = count ? `${count} of ${cards.length}` : "No bug matches. Try fewer words.";
  document.querySelector("#found").textContent = words.length ? found : "";
}

// The query is kept in the address, so that Back returns to it and it can be shared.
function offerSearch(field) {
  // The reader may have started to type before this script came.
  field.value ||= new URLSearchParams(location.hash.slice(1)).get("search") ?? "";
  field.oninput = () => {
    history.replaceState(null, "", `#${new URLSearchParams({ search: field.value })}`);
    search(field.value);
  };
  search(field.value);
}

const [step, board, field] = ["step", "board", "search"].map((id) => document.getElementById(id));
if (step) drawStep(step);
if (board) draw(Board, board);
if (field) offerSearch(field);
