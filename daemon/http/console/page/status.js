// The engine and the recent jobs, kept current while the page is in view.
import { getJson } from "./api.js";
import { $, duration, element } from "./dom.js";

const POLL_MS = 3000;
const MAX_ROWS = 10;

let refused = false;

function outcomeOf(job) {
  if (!job.code) return `${job.state}…`;
  return job.code === "ok" ? "ok" : `${job.status} ${job.code.replaceAll("_", " ")}`;
}

function jobRow(job) {
  const voxels = job.nx ? `${job.nx} × ${job.ny} × ${job.nz}` : "";
  const texts = [job.job, job.operation, voxels, job.engine ?? "", outcomeOf(job), duration(job.total_ms / 1000)];
  const className = job.code && job.code !== "ok" ? "failed" : "";
  return element("tr", { className }, ...texts.map((text) => element("td", {}, text)));
}

// Writes only what has changed, which spares a selection and a screen reader.
function showEngine(text, ready) {
  if ($("#engine").textContent !== text) $("#engine").textContent = text;
  $("#engine").classList.toggle("ready", ready);
}

function showJobs(jobs) {
  const rows = jobs.slice(0, MAX_ROWS).map(jobRow);
  if (!rows.length) rows.push(element("tr", {}, element("td", { colSpan: 6, className: "hint" }, "None yet.")));
  if (rows.map((row) => row.textContent).join("") !== $("#jobs").textContent) $("#jobs").replaceChildren(...rows);
}

export async function showStatus() {
  try {
    const info = await getJson("v1/info");
    const { queued, running, recent } = await getJson("v1/jobs");
    refused = false;
    showEngine(`${info.summary} · version ${info.version}`, true);
    showJobs([...queued, ...running, ...recent]);
  } catch (error) {
    refused = error.status === 401;
    showEngine(refused ? "This daemon needs a token" : "The daemon does not answer", false);
  }
}

export async function watchStatus() {
  if (!document.hidden && !refused) await showStatus();
  setTimeout(watchStatus, POLL_MS);
}
