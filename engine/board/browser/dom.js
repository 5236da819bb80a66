// Building elements. Text only ever goes in as text nodes, so users' words cannot become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // A handler that returned false would cancel its event.
    if (name.startsWith("on")) element[name] = (event) => void value(event);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function rectangle(x, y, width, height) {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

export function clamp(value, low, high) {
  return Math.max(Math.min(value, high), low);
}

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

export function shortened(text, room, font) {
  let length = text.length;
  const cut = () => (length < text.length ? `${text.slice(0, length).trimEnd()}…` : text);
  while (length > 1 && textWidth(cut(), font) > room) length = Math.min(length - 1, 200);
  return cut();
}
