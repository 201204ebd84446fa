// Past events: finding them, and showing them as cards and close up.

import { cameraLink, request } from "./api.js";
import { findCamera } from "./cameras.js";
import { button, el, iconButton, svg, unitDrawing } from "./dom.js";
import { openDialog } from "./notices.js";
import { clockOf, dayOf, describe } from "./words.js";

/** @import { Entry } from "./types.js" */

/** Every type but the end of motion, whose picture is an empty scene. */
export const NOTABLE = "motion_start,object_static,scene_change,camera_state";

/**
 * Newest first.
 * @param {Record<string, string>} filter
 * @returns {Promise<Entry[]>}
 */
export const search = (filter) => request("GET", `history?${new URLSearchParams(filter)}`);

/** @param {Entry} entry */
function snapshot(entry) {
  const missing = el("span", "missing", "No picture");
  if (!entry.has_snapshot) return missing;
  const image = el("img", { loading: "lazy", alt: "", src: `api/history/${entry.id}/snapshot.jpg` });
  image.onerror = () => image.replaceWith(missing);
  return image;
}

/**
 * @param {Entry} entry
 * @param {string} detail
 * @param {() => Entry[]} neighbours The list to step through from there.
 */
export function eventCard(entry, detail, neighbours) {
  const { title, tone } = describe(entry);
  const words = el("span", "words", el("strong", `dotted ${tone}`, title), el("span", "hint", detail));
  return button("event", () => showEvent(entry, neighbours()), el("span", "thumb", snapshot(entry)), words);
}

/**
 * @param {Entry} first
 * @param {Entry[]} entries Newest first.
 */
export function showEvent(first, entries) {
  let index = entries.findIndex(({ id }) => id === first.id);
  const [heading, figure, why, when] = [el("h2", "", "Event"), el("figure"), el("p"), el("p", "hint")];
  const older = iconButton("left", "Older", () => step(1));
  const newer = iconButton("right", "Newer", () => step(-1));
  /** @param {number} by */
  function step(by) {
    const entry = entries[index + by];
    if (!entry) return;
    index += by;
    const words = describe(entry);
    [heading.textContent, why.textContent] = [words.title, words.why];
    const camera = findCamera(entry.camera);
    const name = camera ? el("a", { href: cameraLink(camera.name) }, camera.name) : entry.camera;
    when.replaceChildren(name, ` · ${dayOf(entry)}, ${clockOf(entry)}`);
    const zones = camera?.zones.filter((zone) => entry.has_snapshot && zone.name === entry.zone) ?? [];
    const outlines = zones.map((zone) => svg("polygon", { class: "area zones", points: zone.polygon.join(" ") }));
    const picture = snapshot(entry);
    if (picture instanceof HTMLImageElement) {
      picture.onload = () => figure.style.setProperty("--ratio", `${picture.naturalWidth / picture.naturalHeight}`);
    }
    figure.replaceChildren(el("div", "snapshot", picture, unitDrawing(...outlines)));
    // A disabled button would lose the focus, and the arrow keys with it.
    [older.ariaDisabled, newer.ariaDisabled] = [`${index === entries.length - 1}`, `${index === 0}`];
  }
  step(0);
  const dialog = openDialog("close-up", heading, figure, el("footer", "", el("div", "", why, when), older, newer));
  dialog.onkeydown = ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? 1 : -1);
  };
}
