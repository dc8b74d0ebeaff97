// A job as a curl command for a POSIX shell.
import { jobPath, needsForm, token } from "./api.js";

const EXTENSION = /\.[a-z]\w*(\.gz)?$/i;

const quoted = (text) => (/^[\w./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

// curl takes "-" for standard input.
const pathOf = (name) => (name.startsWith("-") ? `./${name}` : name);

// In -F, a comma or a semicolon would end a name that is not in curl's own quotes.
function formFile(name) {
  return /^[\w.-]+$/.test(name) ? pathOf(name) : `"${pathOf(name).replace(/["\\]/g, "\\$&")}"`;
}

export function resultName({ operation, parameters, parts }, isTable) {
  const input = parts.volume?.name ?? "";
  const asInput = input ? (EXTENSION.exec(input)?.[0] ?? "") : ".npy";
  const extension = parameters.format ? `.${parameters.format}` : isTable ? ".json" : asInput;
  return `${input && `${input.replace(EXTENSION, "")}-`}${operation.replaceAll(",", "-")}${extension}`;
}

export function curlCommand(job, outputName) {
  const files = Object.entries(job.parts);
  const names = [outputName, ...files.map(([, file]) => file.name)];
  const words = ["curl", "-fw", quoted("%header{freqnorm-error}\\n"), "--remove-on-error"];
  if (names.some((name) => /[[\]{}#\\]/.test(name)) || location.hostname.startsWith("[")) words.push("--globoff");
  if (token()) words.push('-H "Authorization: Bearer $TOKEN"');
  for (const [part, { name }] of files) {
    words.push(needsForm(job) ? `-F ${quoted(`${part}=@${formFile(name)}`)}` : `-T ${quoted(pathOf(name))}`);
  }
  words.push(quoted(new URL(jobPath(job), location.href).href), "-o", quoted(pathOf(outputName)));
  return words.join(" ");
}
