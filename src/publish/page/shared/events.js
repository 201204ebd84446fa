// Past events: finding them, and showing them as cards and close up.

import { request } from "./api.js";
import { showCloseUp } from "./close-up.js";
import { button, el, svg, unitDrawing } from "./dom.js";
import { StoredPicture } from "./stored.js";
import { describe } from "./words.js";

/** @import { Entry } from "./types.js" */

/** Not the end of motion, whose picture is an empty scene, nor visits, which have a list of their own. */
export const NOTABLE = "motion_start,line_crossed,object_static,scene_change,camera_state";

/**
 * Newest first.
 * @param {Record<string, string>} filter
 * @returns {Promise<Entry[]>}
 */
export const search = (filter) => request("GET", `history?${new URLSearchParams(filter)}`);

/** @param {Entry} entry */
const snapshot = (entry) => StoredPicture.of(entry.has_snapshot ? `history/${entry.id}/snapshot.jpg` : null);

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
  showCloseUp(first, entries, (entry) => {
    const { title, why } = describe(entry);
    const [kind, points] = [entry.line ? "lines" : "zones", entry.has_snapshot ? entry.outline?.join(" ") : null];
    const outline = points ? [unitDrawing(svg("polygon", { class: `area ${kind}`, points }))] : [];
    return { title, detail: why, picture: [snapshot(entry), ...outline], camera: entry.camera, time: entry.wall_time };
  });
}
