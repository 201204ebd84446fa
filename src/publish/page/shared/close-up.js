// The dialog that shows one event or visit large, and steps through its neighbours.

import { cameraLink } from "./api.js";
import { findCamera } from "./cameras.js";
import { el, iconButton } from "./dom.js";
import { openDialog } from "./notices.js";
import { closeOnBack } from "./place.js";
import { clockOf, dayOf } from "./words.js";

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} Slide
 * @property {string} title
 * @property {Child[]} picture Fills a frame that takes its shape.
 * @property {Child[]} [controls]
 * @property {Child} detail
 * @property {string} camera
 * @property {string} time
 */

/**
 * A link that takes the dialog's step in the browser's history, so that Back from there leads to the list.
 * @param {string} href
 * @param {string} text
 */
export function leavingLink(href, text) {
  const link = el("a", { className: "leaving", href }, text);
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (href === location.hash) link.closest("dialog")?.close();
    else location.replace(href);
  };
  return link;
}

/**
 * @template {{ id: number }} Item
 * @param {Item} first
 * @param {Item[]} items Newest first.
 * @param {(item: Item, signal: AbortSignal, showNewer: () => void) => Slide} slideOf The signal fires when it goes.
 */
export function showCloseUp(first, items, slideOf) {
  let index = items.findIndex(({ id }) => id === first.id);
  let shown = new AbortController();
  const [heading, frame, controls] = [el("h2"), el("div", "snapshot"), el("div", "controls")];
  const [detail, when, position] = [el("p"), el("p", "hint"), el("span", "hint position")];
  const older = iconButton("left", "Older", () => step(1));
  const newer = iconButton("right", "Newer", () => step(-1));

  /** @param {number} by */
  function step(by) {
    const item = items[index + by];
    if (!item) return;
    index += by;
    shown.abort();
    shown = new AbortController();
    const slide = slideOf(item, shown.signal, () => step(-1));
    heading.textContent = slide.title;
    frame.replaceChildren(...slide.picture);
    controls.replaceChildren(...(slide.controls ?? []));
    detail.replaceChildren(slide.detail);
    const name = findCamera(slide.camera) ? leavingLink(cameraLink(slide.camera), slide.camera) : slide.camera;
    when.replaceChildren(name, ` · ${dayOf(slide.time)}, ${clockOf(slide.time)}`);
    position.textContent = `${items.length - index} of ${items.length}`;
    // A disabled button would lose the focus, and the arrow keys with it.
    [older.ariaDisabled, newer.ariaDisabled] = [`${index === items.length - 1}`, `${index === 0}`];
    if (document.activeElement === document.body) newer.focus();
  }

  /** @param {Event} event */
  function fit({ target }) {
    if (target instanceof HTMLImageElement)
      frame.style.setProperty("--ratio", `${target.naturalWidth / target.naturalHeight}`);
  }

  frame.addEventListener("load", fit, { capture: true });
  step(0);
  const footer = el("footer", "", el("div", "", detail, when), older, position, newer);
  const dialog = openDialog("close-up", heading, el("figure", "", frame), controls, footer);
  closeOnBack(dialog);
  dialog.addEventListener("close", () => shown.abort());
  dialog.onkeydown = ({ key, target, altKey }) => {
    const hasOwnArrows = altKey || target instanceof HTMLVideoElement || target instanceof HTMLInputElement;
    if (!hasOwnArrows && (key === "ArrowLeft" || key === "ArrowRight")) step(key === "ArrowLeft" ? 1 : -1);
  };
}
