// The kernel's loop. It lights the line that the board's current tap reaches, and reports a
// number that the learner changes. All values come from the engine (engine/board/loop_panel.py).

// The board announces only changes, so its last word is kept for a loop that is drawn later.
let announced = { output: null, tap: null };
let light = () => {};
document.addEventListener("board-tap", ({ detail }) => {
  announced = detail;
  light();
});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const written = (value) => String(value).replace("-", "−");

function numberField(part, text, report) {
  const field = element("input", { value: written(part.value), inputMode: "decimal" });
  field.id = `${part.line}-${part.place}`;
  field.title = part.quantity?.replaceAll("_", " ") ?? "";
  field.ariaLabel = `${field.title || "A number"} in ${text}`;
  const fit = () => (field.style.width = `${Math.max(field.value.length, 1)}ch`);
  const send = (value) => report({ line: part.line, place: part.place, value });
  field.oninput = fit;
  field.onfocus = () => field.select();
  field.onchange = () => {
    const value = Number(field.value.replace("−", "-").replace(",", ".").trim() || NaN);
    field.ariaInvalid = !Number.isFinite(value);
    if (Number.isFinite(value)) send(value);
  };
  field.onkeydown = (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    send(part.value + step);
  };
  fit();
  return field;
}

function row(line, report) {
  const parts = line.parts.map((part) =>
    typeof part === "string" ? part : numberField(part, line.text, report),
  );
  const code = element("code", {}, ...parts);
  code.style.setProperty("--depth", line.depth);
  if (line.should_be) code.append(element("ins", {}, `should be: ${line.should_be}`));
  return element("li", { className: line.should_be ? "changed" : "" }, code, element("output"));
}

// The line that is current, and what each line holds, by the lines' names.
function turnAt(data, { output, tap }) {
  const values = {};
  const hold = (name, value) => (values[`${name}_end`] = `${name} = ${value}`);
  for (const [name, value] of Object.entries(data.fixed)) hold(name, value);
  output?.forEach((at, axis) => hold(data.outputs[axis], at));
  if (!tap) return { line: data.store, values };
  tap.forEach((at, axis) => hold(data.taps[axis], at));
  const index = tap.reduce((sum, at, axis) => sum * data.kernel[axis] + at, 0);
  const turn = data.turns[String(output)]?.[index];
  return { line: turn?.line, values: { ...values, ...turn?.values } };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const focused = parentElement.activeElement?.id;
  const rows = data.lines.map((line) => row(line, (typed) => setTriggerValue("number", typed)));
  const hint = "Change any number to see what goes wrong. “Tap by tap” steps through the lines.";
  const list = element("ol", { ariaLabel: "The kernel's loop" }, ...rows);
  parentElement.querySelector("section")?.remove();
  parentElement.append(element("section", {}, list, element("p", {}, hint)));
  if (focused) parentElement.getElementById(focused)?.focus();

  light = () => {
    const { line, values } = turnAt(data, announced);
    data.lines.forEach(({ names }, index) => {
      rows[index].ariaCurrent = names.includes(line) ? "step" : null;
      rows[index].lastChild.textContent = values[names.at(-1)] ?? "";
    });
  };
  light();
}
