// Runs with every board of a notebook. The first to run unpacks the scripts for all of them.

const IMPORT = /from "[./a-z]*\/([\w.-]+)"/g;

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

export async function defineOnce(tag, packed) {
  if (globalThis[tag]) return;
  globalThis[tag] = true;
  const { modules, style } = await unpacked(packed);
  // A notebook's page takes no import map from us, so each import is given its module's address.
  const urls = {};
  const urlOf = (name) => {
    const linked = () => modules[name].replace(IMPORT, (_, other) => `from "${urlOf(other)}"`);
    return (urls[name] ??= URL.createObjectURL(new Blob([linked()], { type: "text/javascript" })));
  };
  const { boardElement } = await import(urlOf("element.js"));
  document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
  customElements.define(tag, boardElement(unpacked));
}
