// Slices of the input and of the result through one cursor, or the plot of a table.
import { $, element, rounded } from "./dom.js";

const AXES = ["x", "y", "z"];
const MAX_CANVAS_SIDE = 1024;
const COARSE_VOXELS = 100; // volumes with fewer along every axis are drawn as squares, not smoothed
const PLANES = [
  { across: 0, up: 1, fixed: 2 },
  { across: 0, up: 2, fixed: 1 },
  { across: 1, up: 2, fixed: 0 },
];

const input = { figure: $("#input-view"), channel: () => 0 };
const result = { figure: $("#result-view"), channel: () => $("#channel").selectedIndex };
const shown = () => [input, result].filter((view) => view.volume);

let size = [];
let cursor = [];
let sliders = [];

function planesOf(n) {
  if (n.every((length) => length > 1)) return PLANES;
  return [{ ...PLANES.find(({ fixed }) => n[fixed] === 1), topDown: n[2] === 1 }];
}

function moveCursor(axis, index) {
  cursor[axis] = Math.min(Math.max(Math.floor(index), 0), size[axis] - 1);
  draw();
}

function listen(slice, { across, up, fixed, topDown }) {
  const point = (event) => {
    if (event.buttons !== 1) return;
    const box = slice.getBoundingClientRect();
    const down = (event.clientY - box.top) / box.height;
    moveCursor(across, ((event.clientX - box.left) / box.width) * size[across]);
    moveCursor(up, (topDown ? down : 1 - down) * size[up]);
  };
  slice.addEventListener("pointerdown", point);
  slice.addEventListener("pointermove", point);
  if (size[fixed] === 1) return;
  slice.addEventListener("wheel", (event) => {
    event.preventDefault();
    moveCursor(fixed, cursor[fixed] - Math.sign(event.deltaY));
  }, { passive: false });
}

function setProperties(target, properties) {
  for (const [name, value] of Object.entries(properties)) target.style.setProperty(`--${name}`, value);
}

function buildSlices(view) {
  const { n, extent } = view.volume;
  const planes = planesOf(n);
  const relative = (axis) => extent[axis] / Math.max(...planes.flatMap((p) => [extent[p.across], extent[p.up]]));
  const widest = Math.max(...planes.map(({ across }) => relative(across)));
  const tallest = Math.max(...planes.map(({ up }) => relative(up)));

  view.slices = planes.map((plane) => {
    const [width, height] = [plane.across, plane.up].map((axis) => Math.min(n[axis], MAX_CANVAS_SIDE));
    const className = Math.max(...n) < COARSE_VOXELS ? "coarse" : "";
    const ariaLabel = `Slice across ${AXES[plane.fixed]}`;
    const canvas = element("canvas", { width, height, className, role: "img", ariaLabel });
    const box = element("div", { className: "slice" }, canvas);
    const arrows = `${AXES[plane.across]} → ${AXES[plane.up]} ${plane.topDown ? "↓" : "↑"}`;
    const cell = element("div", { className: "cell" }, box, element("span", { className: "hint" }, arrows));
    setProperties(box, { width: relative(plane.across), height: relative(plane.up), widest, tallest });
    listen(box, plane);
    return { plane, canvas, box, cell, image: new ImageData(width, height) };
  });
  $(".slices", view.figure).replaceChildren(...view.slices.map(({ cell }) => cell));
}

function buildSliders() {
  sliders = PLANES.map(({ fixed: axis }) => {
    const range = element("input", { type: "range", max: size[axis] - 1, ariaLabel: `${AXES[axis]} slice` });
    const output = element("output", { ariaHidden: "true" });
    range.addEventListener("input", () => moveCursor(axis, range.valueAsNumber));
    return { axis, range, output, label: element("label", { hidden: size[axis] === 1 }, AXES[axis], range, output) };
  });
  $("#sliders").replaceChildren(...sliders.map(({ label }) => label));
}

// To a ten-thousandth of the window: below that is the rounding of the transforms.
function valueText({ window: [low, high] }, value, digits) {
  const step = 10 ** (Math.floor(Math.log10(high - low)) - 4);
  return rounded(Math.round(value / step) * step, digits);
}

function drawView({ figure, volume, slices }) {
  const range = volume.windowAt(2 ** $("#contrast").valueAsNumber);
  const label = volume.isComplex ? "log10 of the magnitude" : "value";
  const bar = element("span");
  const share = (axis) => (100 * (cursor[axis] + 0.5)) / size[axis];

  for (const { plane, canvas, box, image } of slices) {
    volume.paint(image, plane, cursor[plane.fixed], range);
    canvas.getContext("2d").putImageData(image, 0, 0);
    const down = plane.topDown ? share(plane.up) : 100 - share(plane.up);
    setProperties(box, { x: `${share(plane.across)}%`, y: `${down}%` });
  }
  bar.style.background = `linear-gradient(to right, ${volume.palette.colours})`;
  $(".scale", figure).replaceChildren(valueText(volume, range[0], 4), bar, valueText(volume, range[1], 4));
  $(".value", figure).value = `${label} ${valueText(volume, volume.valueAt(cursor), 7)}`;
}

function draw() {
  for (const { axis, range, output } of sliders) range.value = output.value = cursor[axis];
  shown().filter((view) => view.volume.values).forEach(drawView);
}

async function load(views) {
  $("#frames output").value = $("#frame").value;
  await Promise.all(views.map((view) => view.volume.load(view.channel(), $("#frame").valueAsNumber)));
  draw();
}

function arrange() {
  const volumes = shown().map((view) => view.volume);
  const frames = Math.max(1, ...volumes.map((volume) => volume.frames));
  for (const view of [input, result]) view.figure.hidden = !view.volume;
  $("#sliders").hidden = $("#adjustments").hidden = !volumes.length;
  $("#welcome").hidden = volumes.length > 0 || !$("#plot").hidden;
  $("#frame").max = frames - 1;
  $("#frames").hidden = frames === 1;
}

async function show(view, volume) {
  view.volume = volume;
  if (volume && String(volume.n) !== String(size)) {
    (view === input ? result : input).volume = null;
    size = volume.n;
    cursor = size.map((length) => Math.floor(length / 2));
    $("#viewer").classList.toggle("flat", size.includes(1));
    buildSliders();
  }
  arrange();
  if (!volume) return;
  buildSlices(view);
  await load([view]);
}

export const showInput = (volume) => show(input, volume);

export function showResult(volume) {
  const earlier = $("#channel").value;
  const options = volume?.channels.map(({ name }) => new Option(name, name, false, name === earlier)) ?? [];
  $("#channel").replaceChildren(...options);
  $("#plot").hidden = true;
  return show(result, volume);
}

export async function showPlot(png) {
  const picture = await createImageBitmap(png);
  Object.assign($("#plot"), { width: picture.width, height: picture.height, hidden: false });
  $("#plot").getContext("2d").drawImage(picture, 0, 0);
  await show(result, null);
}

$("#channel").addEventListener("input", () => load([result]));
$("#frame").addEventListener("input", () => load(shown()));
$("#contrast").addEventListener("input", draw);
