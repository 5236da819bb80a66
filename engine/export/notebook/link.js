// The browser's end of the line to the kernel. Boards reach it through events on the window.

function initialize({ model }) {
  const channel = model.get("channel");
  const tell = (kind, detail) => dispatchEvent(new CustomEvent(`${channel}-${kind}`, { detail }));
  const pass = ({ detail }) => {
    try {
      model.send(detail);
    } catch {
      close(); // The kernel has been shut down.
    }
  };
  const close = () => {
    removeEventListener(`${channel}-question`, pass);
    tell("close");
  };
  addEventListener(`${channel}-question`, pass);
  model.on("msg:custom", (reply) => tell("reply", reply));
  tell("open");
  return close;
}

export default { initialize };
