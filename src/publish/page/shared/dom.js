// Building elements. Text only ever goes in as text nodes, so no name can become markup.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] A string gives the classes.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * A drawing that fills its parent, in coordinates from 0 to 1.
 * @param {Child[]} children
 */
export const unitDrawing = (...children) =>
  svg("svg", { class: "fill", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, ...children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} className
 * @param {() => unknown} onclick
 * @param {Child[]} children
 */
export const button = (className, onclick, ...children) =>
  el("button", { type: "button", className, onclick }, ...children);

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => el("label", "field", el("span", "", label), control);

/**
 * @param {string} text
 * @param {boolean} checked
 */
export function toggle(text, checked) {
  const input = el("input", { type: "checkbox", checked });
  return { input, label: el("label", "toggle", input, text) };
}

/**
 * A row of choices, of which one is chosen.
 * @template {string} Value
 * @param {string} name
 * @param {Record<Value, string>} labels
 * @param {string} chosen
 * @param {(value: Value) => void} onChoose
 */
export function segments(name, labels, chosen, onChoose) {
  const choices = /** @type {Value[]} */ (Object.keys(labels)).map((value) => {
    const radio = el("input", { type: "radio", name, checked: value === chosen, onchange: () => onChoose(value) });
    return el("label", "", radio, labels[value]);
  });
  return el("div", { className: "segments", role: "radiogroup", ariaLabel: name }, ...choices);
}

/**
 * @param {Child} title
 * @param {Child[]} children
 */
export const panel = (title, ...children) => el("section", "card panel", el("h2", "", title), ...children);

/**
 * Leaves equal text alone, so that a selection survives and a screen reader stays quiet.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Puts an element at a point of its parent, given in fractions.
 * @template {HTMLElement} Placed
 * @param {Placed} element
 * @param {[number, number]} point
 */
export function place(element, [x, y]) {
  element.style.left = `${100 * x}%`;
  element.style.top = `${100 * y}%`;
  return element;
}

/**
 * Makes `children` the children of `parent`, without moving those that are in place, which would lose their focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  for (const child of new Set(parent.children).difference(new Set(children))) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/**
 * Makes one thing for each key, and gives that same thing for as long as the key stays in the list.
 * @template Item, Made
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item) => Made} make
 * @returns {(items: Item[]) => Made[]}
 */
export function keyed(keyOf, make) {
  /** @type {Map<unknown, Made>} */
  let kept = new Map();
  return (items) => {
    kept = new Map(items.map((item) => [keyOf(item), kept.get(keyOf(item)) ?? make(item)]));
    return [...kept.values()];
  };
}

const ICONS = {
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  left: "M10 3L5 8l5 5",
  right: "M6 3l5 5-5 5",
  play: "M5 3.5v9l7.5-4.5z",
  arm: "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5c-3-1.3-5-3.5-5-6.5v-4zM5.8 7.9l1.6 1.6l2.9-3",
  disarm: "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5c-3-1.3-5-3.5-5-6.5v-4zM2 14L14 2",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export const iconButton = (name, label, onclick) =>
  Object.assign(button("quiet square", onclick, icon(name)), { ariaLabel: label, title: label });
