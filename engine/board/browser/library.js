// plotly.js takes longer to start than all the rest of a page, so it runs after the first paint.

import { html } from "./dom.js";

let loading;

// Resolves once the global `Plotly` is there. Boards and charts share one copy.
export function loadPlotly(src) {
  if (globalThis.Plotly) return Promise.resolve();
  return (loading ??= new Promise((onload, reject) => {
    const onerror = () => {
      loading = undefined;
      reject(new Error("plotly.js could not be loaded. Reload the page."));
    };
    const run = () => document.head.append(html("script", { src, onload, onerror }));
    requestAnimationFrame(() => setTimeout(run));
  }));
}
