// The browser's end of the line to the kernel. Boards reach it through events on the window.

function initialize({ model }) {
  const channel = model.get("channel");
  const tell = (kind, detail) => dispatchEvent(new CustomEvent(`${channel}-${kind}`, { detail }));
  const pass = ({ detail }) => model.send(detail);
  const close = () => {
    removeEventListener(`${channel}-question`, pass);
    tell("close");
  };
  addEventListener(`${channel}-question`, pass);
  model.on("msg:custom", (reply) => tell("reply", reply));
  // The widget manager sends this when the kernel restarts, stops or comes back.
  model.on("comm_live_update", () => {
    tell("close");
    tell("open");
  });
  tell("open");
  return close;
}

export default { initialize };
