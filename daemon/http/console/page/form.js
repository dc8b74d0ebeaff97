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

// The text is what counts, and may give an order or further names. The boxes are a quick way to write it.
function outputsFields(parameter, channels) {
  const textField = parameterField(parameter);
  const text = $("input", textField);
  const boxes = channels.map(({ name, default: defaultChecked }) =>
    element("input", { type: "checkbox", value: name, defaultChecked }),
  );
  const labels = boxes.map((box, i) => element("label", { title: channels[i].description }, box, box.value));
  const row = element("div", { className: "row", role: "group", ariaLabel: "Channels" }, ...labels);

  row.addEventListener("input", () => {
    const isDefault = boxes.every((box) => box.checked === box.defaultChecked);
    text.value = isDefault ? "" : boxes.filter((box) => box.checked).map((box) => box.value);
  });
  text.addEventListener("input", () => {
    const names = text.value.split(",");
    for (const box of boxes) box.checked = text.value ? names.includes(box.value) : box.defaultChecked;
  });
  return [textField, row];
}

const valuesIn = (root) =>
  Object.fromEntries(
    [...root.querySelectorAll("[name]")].map(({ name, value }) => [name, value.trim()]).filter(([, text]) => text),
  );

function showOperation() {
  const { summary, parameters, parts, channels, required } = chosenOperation();
  const isOwn = (parameter) => !parameter["x-common"] || (!required.length && SIZE.includes(parameter.name));
  const common = valuesIn($("#common-parameters"));
  const listed = parameters.filter(({ name }) => name !== "format" && name !== "outputs");
  const named = (wanted) => parameters.find(({ name }) => name === wanted);
  const earlierFormat = $("#format").value;

  $("#summary").textContent = summary;
  $("#parts").replaceChildren(...Object.entries(parts).filter(([name]) => name !== "volume").map(partField));
  $("#outputs").replaceChildren(...(channels.length > 1 ? outputsFields(named("outputs"), channels) : []));
  $("#own-parameters").replaceChildren(...listed.filter(isOwn).map((p) => parameterField(p)));
  $("#common-parameters").replaceChildren(
    ...listed.filter((p) => !isOwn(p)).map((p) => parameterField(p, common[p.name])),
  );
  $("#format").replaceChildren(...choices(named("format")));
  $("#format").value = earlierFormat;
  if ($("#format").selectedIndex < 0) $("#format").value = "";
}

export function buildForm(description) {
  for (const { post } of Object.values(description.paths)) {
    if (!post?.["x-result"]) continue;
    const { properties: parts, required } = post.requestBody.content["multipart/form-data"].schema;
    operations.set(post.operationId, {
      name: post.operationId,
      summary: post.summary,
      parameters: post.parameters,
      parts,
      required,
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
  const parameters = valuesIn($("#job"));
  const parts = volume ? { volume } : {};

  for (const [part, input] of extraParts) {
    if (part in taken && input.files.length) parts[part] = input.files[0];
  }
  return { operation: name, parameters, parts };
}
