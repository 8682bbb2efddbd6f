// DOM helpers. All text from users reaches the page through these, so it is never parsed as HTML.

export const $ = (id) => document.getElementById(id);

function withContent(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child !== null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) => withContent(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  withContent(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Text that has not changed is left alone, or a screen reader would read it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setTextOrHide(element, text) {
  element.hidden = !text;
  setText(element, text || "");
}

const drawn = new WeakMap();

/** Rebuilds an element only when what it shows has changed, so that focus and a tap in progress survive. */
export function fill(element, shows, children) {
  const key = JSON.stringify(shows);
  if (drawn.get(element) === key) return false;
  drawn.set(element, key);
  element.replaceChildren(...children());
  return true;
}

/** Storage may be switched off; then a setting lasts until the page is closed. */
export function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return value ?? null;
  }
}
