// Saves a file that the server has made. Later runs name the same file, which is saved only once.

const saved = new Set();

export default function ({ data: { address, name, type } }) {
  if (saved.has(address)) return;
  saved.add(address);
  Object.assign(document.createElement("a"), { href: address, download: name, type }).click();
}
