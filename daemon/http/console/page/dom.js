// Finding and making elements. Text only ever enters the page as a text node, never as markup.

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const rounded = (number, digits = 3) => String(Number(number.toPrecision(digits)));

export const duration = (seconds) => (seconds < 1 ? `${rounded(seconds * 1000)} ms` : `${rounded(seconds)} s`);

export const megabytes = (bytes) => `${rounded(bytes / 1e6)} MB`;
