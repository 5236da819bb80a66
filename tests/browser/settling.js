// Defines `settled()`, which resolves once the page has nothing left to do. It follows the page's
// own requests and timers, so it is quick on an idle machine and patient on a busy one.

window.settled ??= (() => {
  // Field numbers and a status from Streamlit's BackMsg.proto and ForwardMsg.proto.
  const [RERUN_SCRIPT, SCRIPT_FINISHED, FINISHED_EARLY_FOR_RERUN] = [11, 6, 2];
  // Widgets and the board wait at most this long before they tell the server of a change.
  const LONGEST_DEBOUNCE = 300;
  const BUSY = `[data-test-script-state]:not([data-test-script-state=notRunning]),
    [data-opening], .stApp:has(.st-key-header):not(:has(.st-key-history [data-read])),
    [data-stale=true], [data-testid=stSkeleton], .st-key-board:not(:has([data-coloured]))`;

  // A protobuf message's numbers by field. A nested message or a string is given as its length.
  function fieldsOf(message) {
    const [bytes, fields] = [new Uint8Array(message), new Map()];
    let at = 0;
    const varint = () => (bytes[at] > 127 ? bytes[at++] - 128 + 128 * varint() : bytes[at++]);
    while (at < bytes.length) {
      const [tag, value] = [varint(), varint()];
      fields.set(tag >> 3, value);
      if (tag % 8 === 2) at += value;
    }
    return fields;
  }

  const awaitingRun = new Set();
  function noteReply({ target, data }) {
    const status = fieldsOf(data).get(SCRIPT_FINISHED);
    if (status !== undefined && status !== FINISHED_EARLY_FOR_RERUN) awaitingRun.delete(target);
  }
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (message) {
    if (fieldsOf(message).has(RERUN_SCRIPT)) awaitingRun.add(this);
    this.addEventListener("message", noteReply);
    send.call(this, message);
  };

  const timers = new Set();
  const { setTimeout, clearTimeout } = window;
  window.setTimeout = (callback, delay, ...values) => {
    const timer = setTimeout(() => {
      timers.delete(timer);
      callback(...values);
    }, delay);
    if ((delay ?? 0) <= LONGEST_DEBOUNCE) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    clearTimeout(timer);
  };

  const isBusy = () =>
    timers.size ||
    [...awaitingRun].some((socket) => socket.readyState === WebSocket.OPEN) ||
    document.querySelector(BUSY);

  return async () => {
    const deadline = performance.now() + 90_000;
    // Rendering one frame can start more work, so several in a row must be calm.
    for (let calm = 0; calm < 3; calm = isBusy() ? 0 : calm + 1) {
      if (performance.now() > deadline) throw new Error("The page never came to rest.");
      await new Promise((resolve) => setTimeout(resolve, 15));
      if (calm) await new Promise((resolve) => requestAnimationFrame(resolve));
    }
  };
})();
