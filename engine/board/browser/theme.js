// Colours and type. Scales run blue to orange, which colour-blind readers can tell apart, and stay
// quiet enough for one ink to be legible on all of them.

export const TITLE_FONT = "600 15px";
export const SUBTITLE_FONT = "12.5px";

const LIGHT = {
  muted: "#5d6778",
  faint: "#a3acbc",
  empty: "#f6f7fa",
  read: "#3d2fb8",
  pointer: "#0a6670",
  stray: "#c2185b",
  scales: {
    values: ["#79b0e6", "#eef0f4", "#f4a95b"],
    error: ["#f07fa9", "#eef0f4", "#f07fa9"],
    amount: ["#eef0f4", "#eef0f4", "#5fc2b0"],
    plain: ["#e3e6f3", "#e3e6f3", "#e3e6f3"],
  },
};

const DARK = {
  muted: "#a0aabb",
  faint: "#6b768c",
  empty: "#171c25",
  read: "#c9c0ff",
  pointer: "#7fe0ea",
  stray: "#ff80ab",
  scales: {
    values: ["#2465a8", "#272e3b", "#a35b12"],
    error: ["#b0305f", "#272e3b", "#b0305f"],
    amount: ["#272e3b", "#272e3b", "#18776a"],
    plain: ["#30374b", "#30374b", "#30374b"],
  },
};

export function themeOf(element) {
  const style = getComputedStyle(element);
  const isDark = Number(style.color.match(/[\d.]+/g)[1]) > 128;
  return {
    ...(isDark ? DARK : LIGHT),
    ink: style.color,
    paper: style.getPropertyValue("--board-paper").trim(),
    font: style.fontFamily,
  };
}

export function colourOf(shade, stops) {
  return `color-mix(in srgb, ${stops[shade < 0 ? 0 : 2]} ${Math.abs(shade)}%, ${stops[1]})`;
}
