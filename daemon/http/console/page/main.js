// What the console's buttons do.
import { Problem, getJson, jobPath, runJob, setToken } from "./api.js";
import { curlCommand, resultName } from "./command.js";
import { $, duration, element, megabytes, rounded } from "./dom.js";
import { buildForm, lastOperation, operations, readJob, requiredParts } from "./form.js";
import { showStatus, watchStatus } from "./status.js";
import { showInput, showPlot, showResult } from "./viewer.js";
import { Volume } from "./volume.js";

// The parameters that say how to read a file, which the view of the input needs too.
const READING = ["nx", "ny", "nz", "input_dtype", "endian", "frames", "axes", "dx", "dy", "dz", "spacing", "nonfinite"];
const SAMPLE_JOB = { operation: "sample", parameters: { format: "nii" }, parts: {} };
const DOWNLOAD_URL_LIFE_MS = 60_000;

let volume = null;
let sample = null;
let shownInput = null;
let shownJob = null;
let running = null;

const withFormat = (job, format) => ({ ...job, parameters: { ...job.parameters, ...(format && { format }) } });

const sameJob = (a, b) =>
  jobPath(a) === jobPath(b) && Object.keys({ ...a.parts, ...b.parts }).every((n) => a.parts[n] === b.parts[n]);

function showProgress(stage, { loaded, total } = {}) {
  $("#activity").textContent = total ? `${stage}: ${megabytes(loaded)} of ${megabytes(total)}` : `${stage}…`;
  if (total) $("#progress").value = loaded / total;
  else $("#progress").removeAttribute("value");
}

function showError(error) {
  $("#error-title").textContent = error.title ?? "The console failed";
  $("#error-detail").textContent = error.message;
  $("#error").hidden = false;
  $("#error").scrollIntoView({ block: "nearest" });
  if (error.status !== 401) return;
  $("#token-form").hidden = false;
  $("#token").focus();
}

function showBusy(busy) {
  if (!busy && document.activeElement === $("#cancel")) $("#run").focus();
  $("#progress").hidden = $("#cancel").hidden = !busy;
}

// Does one thing at a time: a new task cancels the last. `task` returns the words to leave on the screen.
async function perform(task) {
  running?.abort();
  const controller = (running = new AbortController());
  let outcome = "";
  $("#error").hidden = true;
  showBusy(true);
  showProgress("Working");
  try {
    outcome = await task({ signal: controller.signal, onProgress: showProgress });
  } catch (error) {
    if (controller.signal.aborted) outcome = "Cancelled.";
    else showError(error);
  }
  if (running !== controller) return;
  showBusy(false);
  $("#activity").textContent = outcome ?? "";
  refresh();
  showStatus();
}

const jobToSave = () => withFormat(readJob(volume), $("#format").value);

const nameOf = (job) => resultName(job, lastOperation().domain === "table");

const missingParts = (job) => requiredParts().filter((part) => !job.parts[part]);

function refresh() {
  if (!operations.size) return;
  const job = jobToSave();
  for (const part of missingParts(job)) job.parts[part] = { name: `${part}.nii.gz` };
  const fetchSample = volume && volume === sample ? `${curlCommand(SAMPLE_JOB, sample.name)}\n` : "";
  $("#command").textContent = fetchSample + curlCommand(job, nameOf(job));
  $("#copy").textContent = "Copy the command";
  $("#stale").hidden = !shownJob || sameJob(shownJob, readJob(volume));
}

function describeInput({ nx, ny, nz, dx, dy, dz, spacing_known: known, unit, frames, nonfinite }) {
  const spacing = [dx, dy, dz].map((d, axis) => (known[axis] ? rounded(d) : "?")).join(" × ");
  const size = known.includes(true) ? `${spacing}${unit === "unknown" ? "" : ` ${unit}`}` : "unknown size";
  const facts = [`${nx} × ${ny} × ${nz} voxels of ${size}`];
  if (frames > 1) facts.push(`${frames} frames`);
  if (nonfinite) facts.push(`${nonfinite} NaN or Inf replaced`);
  return facts.join(", ");
}

// The filter with a B-factor of 0 changes nothing, so it turns any file into plain voxels.
async function viewInput(watcher) {
  const reading = Object.entries(readJob(volume).parameters).filter(([name]) => READING.includes(name));
  const job = { operation: "filter", parameters: { ...Object.fromEntries(reading), bfactor: 0 }, parts: { volume } };
  if (!volume || (shownInput && sameJob(shownInput, job))) return;
  const reply = await runJob(withFormat(job, "raw"), watcher);
  $("#volume-facts").textContent = describeInput(reply.info);
  shownInput = job;
  await showInput(new Volume(reply, operations.get("filter")));
}

function setVolume(file) {
  volume = file;
  shownInput = shownJob = null;
  $("#volume-name").textContent = file?.name ?? "Drop a file here";
  $("#volume-facts").textContent = file ? megabytes(file.size) : "NIfTI, MRC, NRRD, TIFF, MGH, MetaImage or npy, also gzipped";
  $("#remove").hidden = !file;
  showInput(null);
  showResult(null);
  refresh();
}

function openFile(file) {
  setVolume(file);
  perform(viewInput);
}

async function takeSample(watcher) {
  sample ??= new File([(await runJob(SAMPLE_JOB, watcher)).blob], "sample.nii");
  setVolume(sample);
  await viewInput(watcher);
}

function requireParts(job) {
  const [part] = missingParts(job);
  if (part === "volume") throw new Problem("No volume", "Drop a file, choose one, or use the sample.");
  if (part) throw new Problem(`No ${part}`, `${job.operation} needs a second file. Choose it as "${part}".`);
}

async function run(watcher) {
  const operation = lastOperation();
  const job = readJob(volume);
  const isTable = operation.domain === "table";
  const viewed = withFormat(job, isTable ? "png" : "raw");
  delete viewed.parameters.dtype;
  requireParts(job);
  await viewInput(watcher);
  const reply = await runJob(viewed, watcher);
  await (isTable ? showPlot(reply.blob) : showResult(new Volume(reply, operation)));
  shownJob = job;
  return `Done: ${duration(reply.computeSeconds)} of computing on the ${reply.info.engine} engine.`;
}

async function save(watcher) {
  const job = jobToSave();
  const name = nameOf(job);
  requireParts(job);
  const { blob } = await runJob(job, watcher);
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFE_MS);
  return `Downloaded ${megabytes(blob.size)}.`;
}

// Browsers offer the clipboard only to localhost and over TLS. Elsewhere the text is left selected.
async function copyCommand() {
  getSelection().selectAllChildren($("#command"));
  await navigator.clipboard?.writeText($("#command").textContent);
  $("#copy").textContent = navigator.clipboard ? "Copied" : "Now press Ctrl+C";
}

async function connect(watcher) {
  if (!operations.size) buildForm(await getJson("openapi.json"));
  await getJson("v1/info");
  await viewInput(watcher);
}

function on(target, type, action) {
  target.addEventListener(type, (event) => {
    event.preventDefault();
    action(event);
  });
}

on($("#job"), "submit", () => perform(run));
on($("#choose"), "click", () => $("#volume").click());
on($("#sample"), "click", () => perform(takeSample));
on($("#cancel"), "click", () => running.abort());
on($("#download"), "click", () => perform(save));
on($("#copy"), "click", () => copyCommand().catch(showError));
on($("#remove"), "click", () => {
  $("#choose").focus();
  openFile(null);
});
on($("#volume"), "change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = "";
});
on($("#token-form"), "submit", () =>
  perform((watcher) => {
    setToken($("#token").value);
    return connect(watcher);
  }),
);
document.addEventListener("input", refresh);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    perform(run);
  }
});
on(document, "dragover", () => document.body.classList.add("dragging"));
on(document, "dragleave", () => document.body.classList.remove("dragging"));
on(document, "drop", ({ target, dataTransfer: { files } }) => {
  const partInput = target.closest?.("#parts .field")?.querySelector("input");
  document.body.classList.remove("dragging");
  if (!files.length) return;
  if (partInput) partInput.files = files;
  else openFile(files[0]);
  refresh();
});

setVolume(null);
perform(connect);
watchStatus();
