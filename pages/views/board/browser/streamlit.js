// Mounts a board in Streamlit, and carries its view back to the address bar.

const boards = new WeakMap();

function loadScript(url) {
  window.padscopeScript ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = resolve;
    script.onerror = () => {
      delete window.padscopeScript;
      reject(new Error("The board's script could not be loaded. Reload the page."));
    };
    document.head.append(script);
  });
  return window.padscopeScript;
}

export default async function ({ data, parentElement, setTriggerValue }) {
  await loadScript(data.script);
  if (!parentElement.isConnected) return; // the user has moved on meanwhile
  if (!boards.has(parentElement)) {
    const root = parentElement.appendChild(document.createElement("div"));
    boards.set(parentElement, new window.PadscopeBoard(root, { autoplay: data.autoplay }));
  }
  const board = boards.get(parentElement);
  board.server = {
    changeView: (view) => setTriggerValue("view", view),
    animate: (frames) => setTriggerValue("frames", frames),
  };
  board.show(data.board, data.pin);
  if (data.gif) board.saveGif(data.gif);
  return () => board.dispose();
}
