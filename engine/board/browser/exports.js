// Taking the board along: as a page that still works, as a picture, or as frames of a sweep.

import { html, svg, textWidth } from "./dom.js";
import { drawHighlights } from "./highlights.js";
import { SWATCH, legendEntries } from "./legend.js";

const BORDER = 16;
const LINE_HEIGHT = 21;
const MOST_FRAMES = 100;

export function save(href, extension) {
  html("a", { href, download: `padscope.${extension}` }).click();
}

function saveBlob(blob, extension) {
  const url = URL.createObjectURL(blob);
  save(url, extension);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function wrapped(text, width, font) {
  const lines = [];
  for (const paragraph of text.replace(/[⟦⟧]/g, "").split("\n")) {
    lines.push("");
    for (const word of paragraph.split(" ")) {
      if (lines.at(-1) && textWidth(lines.at(-1) + word, font) > width) lines.push("");
      lines.push(`${lines.pop()}${word} `);
    }
  }
  return lines;
}

// Fonts that the page loaded are not there when the file is opened, so it takes a common one.
const EXPORT_FONT = "14px sans-serif";

function captionLines({ layout }, focus) {
  return wrapped(focus.place.panel.captions[focus.cell] ?? "", layout.width, EXPORT_FONT);
}

function picture(board, focus, lineCount = captionLines(board, focus).length) {
  const { data, layout, theme } = board;
  const words = (x, y, text) =>
    svg("text", { x, y, fill: theme.ink, style: `font:${EXPORT_FONT}` }, text);
  const caption = captionLines(board, focus).map((line, i) =>
    words(0, layout.height + (i + 1) * LINE_HEIGHT + 6, line),
  );
  let [x, y] = [0, layout.height + (lineCount + 1) * LINE_HEIGHT];
  const legend = legendEntries(data, theme).map(([label, marks]) => {
    const width = SWATCH + 24 + textWidth(label, EXPORT_FONT);
    if (x && x + width > layout.width) [x, y] = [0, y + LINE_HEIGHT + 4];
    x += width;
    return svg(
      "g",
      { transform: `translate(${x - width} ${y})` },
      marks,
      words(SWATCH + 6, 14, label),
    );
  });
  const [width, height] = [layout.width + 2 * BORDER, y + SWATCH + 2 * BORDER];
  const whole = svg(
    "svg",
    {
      width,
      height,
      viewBox: `${-BORDER} ${-BORDER} ${width} ${height}`,
      "font-family": theme.font,
    },
    svg("title", {}, data.title),
    svg("rect", { x: -BORDER, y: -BORDER, width, height, fill: theme.paper }),
    [...board.plot.querySelectorAll(".heatmaplayer image"), ...board.cells.children].map((part) =>
      part.cloneNode(true),
    ),
    drawHighlights(data, layout, theme, focus, focus),
    caption,
    legend,
  );
  return new XMLSerializer().serializeToString(whole);
}

async function rasterized(markup, scale) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
  await image.decode();
  const canvas = html("canvas", { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

export function saveSvg(board) {
  saveBlob(new Blob([picture(board, board.pin)], { type: "image/svg+xml" }), "svg");
}

export async function savePng(board) {
  save(await rasterized(picture(board, board.pin), 2), "png");
}

export async function saveHtml(board) {
  const page = await board.host.standalonePage();
  const exported = JSON.stringify({ source: board.source, pin: board.pinAddress });
  const slot = 'id="exported">';
  const filled = page.replace(slot, () => slot + exported.replaceAll("<", "\\u003c"));
  saveBlob(new Blob([filled], { type: "text/html" }), "html");
}

export async function requestGif(board) {
  const stops = board.sweep().slice(0, MOST_FRAMES);
  const lineCount = Math.max(...stops.map((stop) => captionLines(board, stop).length));
  const frames = [];
  for (const markup of stops.map((stop) => picture(board, stop, lineCount))) {
    frames.push((await rasterized(markup, 1)).split(",")[1]);
  }
  board.host.animate(frames);
}
