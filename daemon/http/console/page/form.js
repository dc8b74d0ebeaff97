// The form of a job: a chain of one or more steps, and what they have in common.
import { $, element } from "./dom.js";
import { choices, field, outputsFields, parameterField, valuesIn } from "./fields.js";

const FIRST_OPERATION = "congruency";
const ADDED_OPERATION = "monogenic";
const SIZE = ["nx", "ny", "nz"];
const OF_THE_RESULT = ["format", "outputs", "dtype"];
// Many operations have these, but in a chain each step has its own.
const OF_EACH_STEP = ["pad", "units"];

export const operations = new Map();
const extraParts = new Map();
let shownLast = null;

const steps = () => [...$("#steps").children];

const operationOf = (step) => operations.get($("select", step).value);

const chain = () => steps().map(operationOf);

export const lastOperation = () => chain().at(-1);

export const requiredParts = () => [...new Set(chain().flatMap(({ required }) => required))];

const takenParts = () => Object.assign({}, ...chain().map(({ parts }) => parts));

const isOfStep = ({ name, "x-common": common }) =>
  !OF_THE_RESULT.includes(name) && (!common || OF_EACH_STEP.includes(name));

// An operation that needs no file shows its size among its own parameters.
const isInStep = (parameter, { required }) => isOfStep(parameter) || (!required.length && SIZE.includes(parameter.name));

const isOfInput = (parameter, operation) => !isInStep(parameter, operation) && !OF_THE_RESULT.includes(parameter.name);

function partField([name, part]) {
  const input = extraParts.get(name) ?? element("input", { type: "file" });
  extraParts.set(name, input);
  return field(name, input, part.description);
}

function showStep(step, index, all, earlier) {
  const operation = operationOf(step);
  const first = all.findIndex((other) => operationOf(other) === operation);
  const own = first < index ? [] : operation.parameters.filter((p) => isInStep(p, operation));
  const select = $("select", step);

  select.id = `operation-${index + 1}`;
  Object.assign($("label", step), {
    htmlFor: select.id,
    textContent: all.length > 1 ? `Step ${index + 1}` : "Operation",
  });
  Object.assign($("button", step), { hidden: all.length === 1, ariaLabel: `Remove step ${index + 1}` });
  $(".hint", step).textContent = first < index ? `With the parameters of step ${first + 1}.` : operation.summary;
  $(".fields", step).dataset.operation = own.length ? operation.name : "";
  $(".fields", step).replaceChildren(...own.map((p) => parameterField(p, earlier?.[p.name], `${operation.name}-${p.name}`)));
}

function showLast({ parameters, channels }) {
  const named = (wanted) => parameters.find(({ name }) => name === wanted);
  const earlierFormat = $("#format").value;

  $("#outputs").replaceChildren(...(channels.length > 1 ? outputsFields(named("outputs"), channels) : []));
  $("#format").replaceChildren(...choices(named("format")));
  $("#format").value = earlierFormat;
  if ($("#format").selectedIndex < 0) $("#format").value = "";
}

// By the name of the operation, since its steps share them.
const stepValues = () =>
  Object.fromEntries(steps().map((step) => [$(".fields", step).dataset.operation, valuesIn($(".fields", step))]));

function showChain(earlier = stepValues()) {
  const last = lastOperation();
  const common = valuesIn($("#common-parameters"));
  const ofInput = chain().flatMap((operation) => operation.parameters.filter((p) => isOfInput(p, operation)));
  const dtype = last.parameters.filter(({ name }) => name === "dtype");
  const shared = [...new Map([...dtype, ...ofInput].map((p) => [p.name, p])).values()];

  steps().forEach((step, index, all) => showStep(step, index, all, earlier[operationOf(step).name]));
  $("#add-step").disabled = last.domain !== "space";
  $("#parts").replaceChildren(...Object.entries(takenParts()).filter(([name]) => name !== "volume").map(partField));
  $("#common-parameters").replaceChildren(...shared.map((p) => parameterField(p, common[p.name])));
  if (last !== shownLast) showLast((shownLast = last));
}

// The rest of the page follows the form's input events.
function announceChange(focused) {
  focused.focus();
  $("#job").dispatchEvent(new Event("input", { bubbles: true }));
}

function removeStep(step) {
  const earlier = stepValues();
  step.remove();
  showChain(earlier);
  announceChange($("select", steps().at(-1)));
}

function addStep(name) {
  const select = element("select", { oninput: () => showChain() }, ...[...operations.keys()].map((n) => new Option(n)));
  const remove = element("button", { type: "button", onclick: () => removeStep(step) }, "×");
  const step = element(
    "div",
    { className: "step" },
    element("div", { className: "row" }, element("h2", {}, element("label")), remove),
    select,
    element("p", { className: "hint" }),
    element("div", { className: "fields" }),
  );

  select.value = name;
  $("#steps").append(step);
  showChain();
  return select;
}

export function buildForm(description) {
  for (const { post } of Object.values(description.paths)) {
    if (!post?.["x-result"]) continue;
    const { properties: parts, required } = post.requestBody.content["multipart/form-data"].schema;
    operations.set(post.operationId, {
      name: post.operationId,
      summary: post.summary,
      parameters: post.parameters.filter((parameter) => !parameter["x-on-server"]),
      parts,
      required,
      ...post["x-result"],
    });
  }
  addStep(FIRST_OPERATION);
  $("#add-step").addEventListener("click", () => announceChange(addStep(ADDED_OPERATION)));
}

// The job that the form describes, without its format.
export function readJob(volume) {
  const parameters = {};
  const parts = volume ? { volume } : {};

  for (const [operation, values] of Object.entries(stepValues())) {
    for (const [name, value] of Object.entries(values)) {
      parameters[steps().length > 1 && !SIZE.includes(name) ? `${operation}.${name}` : name] = value;
    }
  }
  Object.assign(parameters, valuesIn($("#outputs")), valuesIn($("#common-parameters")));
  for (const [part, input] of extraParts) {
    if (part in takenParts() && input.files.length) parts[part] = input.files[0];
  }
  return { operation: chain().map(({ name }) => name).join(), parameters, parts };
}
