// Reading a typed number, and comparing it with what the engine accepts.

const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const GROUPED = /^-?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/;

// Every number that the text may mean: "1,250" is a thousand and more, or one and a quarter.
export function readings(typed) {
  const text = typed
    .normalize("NFKC")
    .trim()
    .replace(/[−‐‒–—]/g, "-")
    .replace(/^\+?(-?)\s*/, "$1");
  const spellings = [text.replace(",", "."), GROUPED.test(text) ? text.replace(/[, ]/g, "") : ""];
  return spellings.filter((spelling) => NUMBER.test(spelling));
}

export function isRight(typed, { whole, low, high }) {
  return readings(typed).some((text) => {
    if (whole === undefined) return low <= Number(text) && Number(text) <= high;
    return /^-?\d+$/.test(text) ? BigInt(text) === BigInt(whole) : Number(text) === Number(whole);
  });
}
