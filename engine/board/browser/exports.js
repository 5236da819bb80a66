// Taking the board along: as a page that still works, as a picture, or as frames of a sweep.

import { html, shortened, svg, textWidth } from "./dom.js";
import { embeddedFont } from "./fonts.js";
import { drawHighlights } from "./highlights.js";
import { SWATCH, legendEntries } from "./legend.js";
import { outputOf } from "./relation.js";

const BORDER = 16;
const HEADER = 30;
const LINE_HEIGHT = 21;
const MOST_FRAMES = 100;

// The file's name tells the image and channel apart, where there are several.
function save(board, blob, extension) {
  const planes = board.data.planes.map(({ label, shown }) => `${label} ${shown}`);
  const name = ["padscope", ...planes].join(" ").toLowerCase().replaceAll(" ", "-");
  const href = URL.createObjectURL(blob);
  html("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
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

function captionLines({ layout, theme }, { focus, tap }) {
  const caption = tap?.caption ?? focus.place.panel.captions[focus.cell] ?? "";
  return wrapped(caption, layout.width, `14px ${theme.font}`);
}

function momentAt(board, spot, tap) {
  const output = outputOf(board.data, spot) ?? board.output;
  const focus = tap ? { place: board.placeOf(board.data.lead), cell: output } : spot;
  return { focus, pin: spot, output, tap };
}

function picture(board, fontFaces, moment, lineCount = captionLines(board, moment).length) {
  const { data, layout, theme } = board;
  const font = `14px ${theme.font}`;
  const words = (x, y, text, more) =>
    svg("text", { x, y, fill: theme.ink, "font-size": 14, ...more }, text);
  const titleRoom = layout.width - textWidth(data.planeNames, font) - 24;
  const header = [
    words(0, 14 - HEADER, shortened(data.title, titleRoom, `600 ${font}`), { "font-weight": 600 }),
    words(layout.width, 14 - HEADER, data.planeNames, { "text-anchor": "end" }),
  ];
  const caption = captionLines(board, moment).map((line, i) =>
    words(0, layout.height + (i + 1) * LINE_HEIGHT + 6, line),
  );
  let [x, y] = [0, layout.height + (lineCount + 1) * LINE_HEIGHT];
  const legend = legendEntries(data, theme).map(([label, marks]) => {
    const width = SWATCH + 24 + textWidth(label, font);
    if (x && x + width > layout.width) [x, y] = [0, y + LINE_HEIGHT + 4];
    x += width;
    return svg(
      "g",
      { transform: `translate(${x - width} ${y})` },
      marks,
      words(SWATCH + 6, 14, label),
    );
  });
  const [width, height] = [layout.width + 2 * BORDER, HEADER + y + SWATCH + 2 * BORDER];
  const whole = svg(
    "svg",
    {
      width,
      height,
      viewBox: `${-BORDER} ${-BORDER - HEADER} ${width} ${height}`,
      "font-family": theme.font,
    },
    svg("title", {}, data.title),
    svg("style", {}, fontFaces),
    svg("rect", { x: -BORDER, y: -BORDER - HEADER, width, height, fill: theme.paper }),
    header,
    [...board.plot.querySelectorAll(".heatmaplayer image"), ...board.cells.children].map((part) =>
      part.cloneNode(true),
    ),
    drawHighlights(board, moment),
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
  return canvas;
}

async function pinnedPicture(board) {
  const fontFaces = await embeddedFont(board.theme.font);
  return picture(board, fontFaces, momentAt(board, board.pin, board.walker.current));
}

export async function saveSvg(board) {
  save(board, new Blob([await pinnedPicture(board)], { type: "image/svg+xml" }), "svg");
}

export async function savePng(board) {
  const canvas = await rasterized(await pinnedPicture(board), 2);
  save(board, await new Promise((resolve) => canvas.toBlob(resolve)), "png");
}

export async function saveHtml(board) {
  const page = await board.host.standalonePage();
  const exported = JSON.stringify({ source: board.source, pin: board.pinAddress });
  const slot = 'id="exported">';
  const filled = page.replace(slot, () => slot + exported.replaceAll("<", "\\u003c"));
  save(board, new Blob([filled], { type: "text/html" }), "html");
}

export async function saveGif(board) {
  const fontFaces = await embeddedFont(board.theme.font);
  const moments = board
    .sweep()
    .slice(0, MOST_FRAMES)
    .map((spot) => momentAt(board, spot));
  const lineCount = Math.max(...moments.map((moment) => captionLines(board, moment).length));
  const frames = [];
  // All frames are drawn before the first wait, in case the board changes meanwhile.
  for (const markup of moments.map((moment) => picture(board, fontFaces, moment, lineCount)))
    frames.push((await rasterized(markup, 1)).toDataURL().split(",")[1]);
  save(board, await board.host.animate(frames), "gif");
}
