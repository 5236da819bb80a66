// Mounts a board or a chart in Streamlit, and carries a board's view and edits back to the server.
// This is the only script that knows Streamlit. Those of engine/board run in any page.

const mounted = new WeakMap();
let loading;

async function load({ board }) {
  try {
    // Streamlit runs this file from a blob, where a relative address has no meaning.
    return await import(new URL(board, document.baseURI).href);
  } catch (cause) {
    loading = undefined;
    throw new Error("The board's scripts could not be loaded. Reload the page.", { cause });
  }
}

// Streamlit calls the component again after every change, with the same parent.
function mountOnce(parent, create) {
  if (!mounted.has(parent))
    mounted.set(parent, create(parent.appendChild(document.createElement("div"))));
  return mounted.get(parent);
}

async function animate(address, frames) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(address, { method: "POST", headers, body: JSON.stringify(frames) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.blob();
}

function showBoard(Board, { data, parentElement, setTriggerValue }) {
  const host = {
    onView: (moves) => setTriggerValue("view", moves),
    // Without this the board shows no handles. `engine.board.edits.edited` takes the edit.
    onEdit: data.editable ? (edit) => setTriggerValue("edit", edit) : undefined,
    animate: (frames) => animate(data.scripts.animation, frames),
    plotly: data.scripts.plotly,
    // A lesson's step holds a board, and has these besides.
    prediction: data.step?.prediction,
    onPrediction: (text) => setTriggerValue("prediction", { text }),
    onNext: () => setTriggerValue("next", true),
    standalonePage: async () => (await fetch(data.scripts.page)).text(),
  };
  const board = mountOnce(parentElement, (root) => new Board(root, { autoplay: data.autoplay }));
  Object.assign(board.host, host); // Each call brings a new `setTriggerValue`.
  board.show(data.board, data.pin);
  // The server holds the rest of a first page back until it hears this.
  if (data.painted) navigator.sendBeacon(data.painted);
  return board;
}

function showChart(Chart, { data, parentElement }) {
  const chart = mountOnce(parentElement, (root) => new Chart(root, data.scripts));
  chart.show(data.chart);
  return chart;
}

export default async function (component) {
  const { Board, Chart, Step } = await (loading ??= load(component.data.scripts));
  if (!component.parentElement.isConnected) return; // The user has moved on meanwhile.
  const { chart, step } = component.data;
  const shown = chart ? showChart(Chart, component) : showBoard(step ? Step : Board, component);
  return () => shown.dispose();
}
