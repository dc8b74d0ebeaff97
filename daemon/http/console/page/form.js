// The form of a job, made from the API's description.
import { $, element } from "./dom.js";

const FIRST_OPERATION = "congruency";
const SIZE = ["nx", "ny", "nz"];

export const operations = new Map();
const extraParts = new Map();

export const chosenOperation = () => operations.get($("#operation").value);

function field(name, control, help) {
  const hint = element("p", { className: "hint", id: `${name}-help` }, help);
  control.id = `${name}-field`;
  control.setAttribute("aria-describedby", hint.id);
  return element("div", { className: "field" }, element("label", { htmlFor: control.id }, name), control, hint);
}

const presetOf = (parameter) => String(parameter.schema.default ?? parameter["x-default"] ?? "");

function choices(parameter) {
  const others = parameter.schema.enum.filter((choice) => choice !== presetOf(parameter));
  return [new Option(presetOf(parameter) || "not set", ""), ...others.map((choice) => new Option(choice))];
}

// An empty control means the default. The daemon judges the values, and says what is wrong in its own words.
function parameterField(parameter, earlier) {
  const { name, schema } = parameter;
  const control = schema.enum
    ? element("select", { name }, ...choices(parameter))
    : element("input", { name, placeholder: presetOf(parameter), autocomplete: "off", spellcheck: false });
  if (!schema.enum || [...control.options].some(({ value }) => value === earlier)) control.value = earlier ?? "";
  return field(name, control, parameter.description);
}

function partField([name, part]) {
  const input = extraParts.get(name) ?? element("input", { type: "file" });
  extraParts.set(name, input);
  return field(name, input, part.description);
}

function outputBox(channel) {
  const box = element("input", { type: "checkbox", value: channel.name, defaultChecked: channel.default });
  return element("label", { title: channel.description }, box, ` ${channel.name}`);
}

const valuesIn = (root) =>
  Object.fromEntries(
    [...root.querySelectorAll("[name]")].map(({ name, value }) => [name, value.trim()]).filter(([, text]) => text),
  );

function showOperation() {
  const { summary, parameters, parts, channels, needsVolume } = chosenOperation();
  const isOwn = (parameter) => !parameter["x-common"] || (!needsVolume && SIZE.includes(parameter.name));
  const common = valuesIn($("#common-parameters"));
  const listed = parameters.filter(({ name }) => name !== "format" && name !== "outputs");
  const earlierFormat = $("#format").value;

  $("#summary").textContent = summary;
  $("#parts").replaceChildren(...Object.entries(parts).filter(([name]) => name !== "volume").map(partField));
  $("#outputs .row").replaceChildren(...channels.map(outputBox));
  $("#outputs").hidden = channels.length < 2;
  $("#own-parameters").replaceChildren(...listed.filter(isOwn).map((p) => parameterField(p)));
  $("#common-parameters").replaceChildren(
    ...listed.filter((p) => !isOwn(p)).map((p) => parameterField(p, common[p.name])),
  );
  $("#format").replaceChildren(...choices(parameters.find(({ name }) => name === "format")));
  $("#format").value = earlierFormat;
  if ($("#format").selectedIndex < 0) $("#format").value = "";
}

export function buildForm(description) {
  for (const { post } of Object.values(description.paths)) {
    if (!post?.["x-result"]) continue;
    operations.set(post.operationId, {
      name: post.operationId,
      summary: post.summary,
      parameters: post.parameters,
      parts: post.requestBody.content["multipart/form-data"].schema.properties,
      needsVolume: post.requestBody.required,
      ...post["x-result"],
    });
  }
  $("#operation").replaceChildren(...[...operations.keys()].map((name) => new Option(name)));
  $("#operation").value = FIRST_OPERATION;
  $("#operation").addEventListener("input", showOperation);
  showOperation();
}

// The job that the form describes, without its format.
export function readJob(volume) {
  const { name, parts: taken } = chosenOperation();
  const boxes = [...$("#outputs").elements];
  const parameters = valuesIn($("#job"));
  const parts = volume ? { volume } : {};

  if (boxes.some((box) => box.checked !== box.defaultChecked)) {
    parameters.outputs = boxes.filter((box) => box.checked).map((box) => box.value).join(",");
  }
  for (const [part, input] of extraParts) {
    if (part in taken && input.files.length) parts[part] = input.files[0];
  }
  return { operation: name, parameters, parts };
}
