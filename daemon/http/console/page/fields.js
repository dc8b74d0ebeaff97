// The controls of parameters, made from the API's description.
import { $, element } from "./dom.js";

export function field(name, control, help, id = name) {
  const hint = element("p", { className: "hint", id: `${id}-help` }, help);
  control.id = `${id}-field`;
  control.setAttribute("aria-describedby", hint.id);
  return element("div", { className: "field" }, element("label", { htmlFor: control.id }, name), control, hint);
}

const presetOf = (parameter) => String(parameter.schema.default ?? parameter["x-default"] ?? "");

export function choices(parameter) {
  const others = parameter.schema.enum.filter((choice) => choice !== presetOf(parameter));
  return [new Option(presetOf(parameter) || "not set", ""), ...others.map((choice) => new Option(choice))];
}

// An empty control means the default. The daemon judges the values, and says what is wrong in its own words.
export function parameterField(parameter, earlier, id) {
  const { name, schema } = parameter;
  const control = schema.enum
    ? element("select", { name }, ...choices(parameter))
    : element("input", { name, placeholder: presetOf(parameter), autocomplete: "off", spellcheck: false });
  if (!schema.enum || [...control.options].some(({ value }) => value === earlier)) control.value = earlier ?? "";
  return field(name, control, parameter.description, id);
}

// The text is what counts, and may give an order or further names. The boxes are a quick way to write it.
export function outputsFields(parameter, channels) {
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

export const valuesIn = (root) =>
  Object.fromEntries(
    [...root.querySelectorAll("[name]")].map(({ name, value }) => [name, value.trim()]).filter(([, text]) => text),
  );
