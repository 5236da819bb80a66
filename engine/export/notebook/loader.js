// Runs with every board of a notebook. The first to run unpacks the scripts for all of them.

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

export async function defineOnce(tag, packed) {
  if (globalThis[tag]) return;
  globalThis[tag] = true;
  const { script, style } = await unpacked(packed);
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const { boardElement } = (await import(url)).default;
  document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
  customElements.define(tag, boardElement(unpacked));
}
