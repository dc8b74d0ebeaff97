// Requests to the daemon. Paths are relative, so the console also works under a proxy's prefix.

const TOKEN_KEY = "freqnorm-token";

export class Problem extends Error {
  constructor(title, detail, status = 0) {
    super(detail);
    Object.assign(this, { title, status });
  }
}

// Kept for this tab alone.
export const token = () => sessionStorage.getItem(TOKEN_KEY) ?? "";

export function setToken(text) {
  if (/[^ -~]/.test(text.trim())) throw new Problem("Bad token", "A token has only printable ASCII characters.");
  sessionStorage.setItem(TOKEN_KEY, text.trim());
}

async function problemOf(xhr) {
  if (!xhr.getResponseHeader("Content-Type")?.startsWith("application/problem+json")) {
    return new Problem(`Error ${xhr.status}`, "A proxy in front of the daemon refused the request.", xhr.status);
  }
  const { title, detail } = JSON.parse(await xhr.response.text());
  return new Problem(title, detail, xhr.status);
}

// XMLHttpRequest, since fetch() does not report the progress of an upload.
async function request(path, { body, signal, onProgress = () => {} } = {}) {
  const xhr = new XMLHttpRequest();
  signal?.throwIfAborted();
  xhr.open(body ? "POST" : "GET", path);
  xhr.responseType = "blob";
  if (token()) xhr.setRequestHeader("Authorization", `Bearer ${token()}`);
  xhr.upload.onprogress = (event) => onProgress("Uploading", event);
  xhr.upload.onload = () => onProgress("Computing");
  xhr.onprogress = (event) => onProgress("Receiving", event);
  signal?.addEventListener("abort", () => xhr.abort());
  await new Promise((resolve) => {
    xhr.onloadend = resolve;
    xhr.send(body);
  });
  signal?.throwIfAborted();
  if (xhr.status === 0) {
    const hint = body ? " If it does, choose the file again: it may have changed on disk." : "";
    throw new Problem("No answer", `The connection failed. Check that the daemon runs.${hint}`);
  }
  if (xhr.status !== 200) throw await problemOf(xhr);
  return xhr;
}

export const getJson = async (path) => JSON.parse(await (await request(path)).response.text());

// A job is { operation, parameters, parts }: a name or a chain's names, texts by name, and files by name.
// All that the server takes from a file's name is whether it marks a stack, so it is told no more.
const stackName = (file) => (/\.mrcs(\.gz)?$/i.test(file?.name) ? "stack.mrcs" : "");

export function jobPath({ operation, parameters, parts }) {
  const name = stackName(parts?.volume);
  const query = new URLSearchParams(parameters).toString().replaceAll("%2C", ",");
  return `v1/${operation}${name && "/"}${name}${query && "?"}${query}`;
}

export const needsForm = ({ parts }) => Object.keys(parts).some((name) => name !== "volume");

function bodyOf(job) {
  // Without its type, so that a file is never taken for a form.
  if (!needsForm(job)) return job.parts.volume?.slice();
  const form = new FormData();
  for (const [name, file] of Object.entries(job.parts)) form.append(name, file, stackName(file) || name);
  return form;
}

export async function runJob(job, watcher) {
  const xhr = await request(jobPath(job), { body: bodyOf(job), ...watcher });
  const timings = xhr.getResponseHeader("Server-Timing");
  return {
    blob: xhr.response,
    info: JSON.parse(xhr.getResponseHeader("Freqnorm-Info")),
    computeSeconds: Number(/compute;dur=([\d.]+)/.exec(timings)?.[1]) / 1000,
  };
}
