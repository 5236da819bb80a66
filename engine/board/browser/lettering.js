// Hundreds of SVG texts take longer to lay out than all else on the board. So on screen they are
// hidden and copied onto a canvas; exports and printing use the originals.

// One font is scaled to every size, since each further size is slow to set up.
const FONT_SIZE = 100;

export function copyLettering(cells, canvas, layout, theme) {
  const density = devicePixelRatio;
  canvas.width = Math.round(layout.width * density);
  canvas.height = Math.round(layout.height * density);
  Object.assign(canvas.style, { width: `${layout.width}px`, height: `${layout.height}px` });
  const pen = canvas.getContext("2d");
  pen.font = `${FONT_SIZE}px ${theme.font}`;
  for (const group of cells.querySelectorAll(".board-lettering")) {
    pen.fillStyle = group.getAttribute("fill");
    pen.globalAlpha = group.getAttribute("opacity") ?? 1;
    for (const text of group.children) {
      const value = (name) => text.getAttribute(name) ?? group.getAttribute(name);
      const scale = (density * value("font-size")) / FONT_SIZE;
      pen.setTransform(scale, 0, 0, scale, density * value("x"), density * value("y"));
      pen.textAlign = { middle: "center", end: "right" }[value("text-anchor")] ?? "left";
      pen.fillText(text.textContent, 0, 0);
    }
  }
}
