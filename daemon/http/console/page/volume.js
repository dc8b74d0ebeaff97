// A raw result in the browser. One frame of one channel is in memory at a time.
import { Problem } from "./api.js";
import { megabytes } from "./dom.js";

const MAX_FRAME_BYTES = 2 ** 30;
const WINDOW_SAMPLES = 65521; // prime, so that the samples do not line up with rows
const ROUNDING_NOISE = 1e-5;
const LEVELS = 511;

function logMagnitudes(pairs) {
  const logs = new Float32Array(pairs.length / 2);
  for (let i = 0; i < logs.length; i++) logs[i] = Math.log(pairs[2 * i] ** 2 + pairs[2 * i + 1] ** 2) / 2 / Math.LN10;
  return logs;
}

function rangeOf(values) {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (values[i] === 0 || !Number.isFinite(values[i])) continue;
    if (values[i] < least) least = values[i];
    if (values[i] > most) most = values[i];
  }
  return [least, most];
}

// As in the PNG pictures, but over the whole volume, so that the colours hold while scrolling.
function windowOf(values, { window: rule, clipped }) {
  if (rule === "zero_to_pi") return [0, Math.PI];
  const count = Math.min(values.length, WINDOW_SAMPLES);
  const spread = (_, i) => values[Math.floor((i * values.length) / count)];
  const sample = Float32Array.from({ length: count }, spread)
    .filter((value) => Number.isFinite(value) && value !== 0)
    .sort();
  const skipped = Math.floor(clipped * sample.length);
  const [least, most] = rangeOf(values);
  let [low, high] = [sample.at(skipped), sample.at(-1 - skipped)];
  if (!(high - low > ROUNDING_NOISE * (most - least))) [low, high] = least <= most ? [least, most] : [0, rule === "decades" ? 0 : 1];
  if (rule === "decades") return [Math.min(low, high - 1), high];
  if (rule === "symmetric") return [Math.min(low, -high), Math.max(-low, high)];
  return rule === "from_zero" || low === high ? [Math.min(low, 0), Math.max(high, 0)] : [low, high];
}

// The palette as pixels, through the browser's own gradient.
function levelsOf({ colours }) {
  const context = new OffscreenCanvas(LEVELS, 1).getContext("2d");
  const gradient = context.createLinearGradient(0.5, 0, LEVELS - 0.5, 0);
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  context.fillStyle = gradient;
  context.fillRect(0, 0, LEVELS, 1);
  return new Uint32Array(context.getImageData(0, 0, LEVELS, 1).data.buffer);
}

export class Volume {
  constructor({ blob, info }, { name: operation, domain, channels }) {
    const spacing = [info.dx, info.dy, info.dz];
    const units = info.parameters[`${operation}.units`] ?? info.parameters.units;
    this.blob = blob;
    this.n = [info.nx, info.ny, info.nz];
    // A name that the table lacks, such as a higher order of riesz, is of the first channel's kind.
    const paletteOf = (name) => (channels.find((channel) => channel.name === name) ?? channels[0]).palette;
    this.channels = info.channels.map((name) => ({ name, palette: paletteOf(name) }));
    this.isComplex = this.channels[0].palette.window === "decades";
    this.frameBytes = (this.isComplex ? 8 : 4) * info.nx * info.ny * info.nz;
    this.frames = blob.size / this.frameBytes / this.channels.length;
    this.extent = this.n.map((length, axis) => {
      if (domain === "space") return length * spacing[axis];
      return units === "index" ? length : 1 / spacing[axis];
    });
    if (this.frameBytes > MAX_FRAME_BYTES) {
      const detail = `One volume takes ${megabytes(this.frameBytes)}. Download the result, or a png picture of it.`;
      throw new Problem("Too large to show", detail);
    }
  }

  // In a chain the result may have the input's frames several times over.
  async load(channel, frame) {
    const start = (channel * this.frames + (frame % this.frames)) * this.frameBytes;
    this.wanted = start;
    const floats = new Float32Array(await this.blob.slice(start, start + this.frameBytes).arrayBuffer());
    if (this.wanted !== start) return;
    this.values = this.isComplex ? logMagnitudes(floats) : floats;
    this.palette = this.channels[channel].palette;
    this.window = windowOf(this.values, this.palette);
    this.levels = levelsOf(this.palette);
  }

  valueAt([x, y, z]) {
    return this.values[x + this.n[0] * (y + this.n[1] * z)];
  }

  // The window, narrowed by the factor `contrast` around the value that must keep its colour.
  windowAt(contrast) {
    const [low, high] = this.window;
    const anchor = this.palette.window === "from_zero" ? 0 : (low + high) / 2;
    return this.window.map((end) => anchor + (end - anchor) / contrast);
  }

  paint(image, { across, up, fixed, topDown }, slice, [low, high]) {
    const { width, height } = image;
    const { n, values, levels } = this;
    const stride = [1, n[0], n[0] * n[1]];
    const pixels = new Uint32Array(image.data.buffer);
    const levelsPerValue = (LEVELS - 1) / (high - low);
    for (let y = 0; y < height; y++) {
      const row = Math.floor((((topDown ? y : height - 1 - y) + 0.5) * n[up]) / height);
      const line = slice * stride[fixed] + row * stride[up];
      for (let x = 0; x < width; x++) {
        const value = values[line + Math.floor(((x + 0.5) * n[across]) / width) * stride[across]];
        pixels[y * width + x] = levels[Math.round((Math.min(Math.max(value, low), high) - low) * levelsPerValue)];
      }
    }
  }
}
