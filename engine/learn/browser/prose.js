// A teacher's text, from the paragraphs that the engine has split it into.

import { html } from "../../board/browser/dom.js";

export function prose(paragraphs) {
  const shown = (spans) => spans.map(([tag, text]) => html(tag, {}, text));
  return paragraphs.map((spans) => html("p", {}, shown(spans)));
}
