// The form that narrows the history, and the query that it stands for.

import { findCamera, onCameras } from "./shared/cameras.js";
import { el, field } from "./shared/dom.js";
import { NOTABLE } from "./shared/events.js";

/** @typedef {[value: string, label: string]} Choice */

const HOUR_MS = 3_600_000;
/** No name has a control character, so this cannot be a zone's. */
const WHOLE_PICTURE = "\t";

/** @type {Choice[]} */
const TYPES = [
  ["", "All but motion ends"],
  ["motion_start", "Motion"],
  ["object_static", "Stopped objects"],
  ["scene_change", "Changes of light or view"],
  ["camera_state", "Camera states"],
  [`${NOTABLE},motion_end`, "Everything"],
];

/** @type {Choice[]} */
const PERIODS = [
  ["", "Any time"],
  ["hour", "Last hour"],
  ["night", "Last night"],
  ["today", "Today"],
  ["week", "Last 7 days"],
  ["between", "Between…"],
];

/**
 * @param {URLSearchParams} chosen
 * @returns {[since?: number, until?: number]}
 */
function span(chosen) {
  const now = new Date();
  /** @type {(hour: number, daysAgo: number) => number} */
  const at = (hour, daysAgo) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo, hour).getTime();
  switch (chosen.get("period")) {
    case "hour":
      return [now.getTime() - HOUR_MS];
    case "night":
      return [at(18, 1), at(8, 0)];
    case "today":
      return [at(0, 0)];
    case "week":
      return [now.getTime() - 7 * 24 * HOUR_MS];
    case "between":
      // The minute that is typed as the end is meant to count.
      return [Date.parse(chosen.get("from") ?? ""), Date.parse(chosen.get("to") ?? "") + 60_000];
    default:
      return [];
  }
}

/**
 * @param {URLSearchParams} chosen
 * @returns {Record<string, string>} The parameters of `/api/history`.
 */
export function toQuery(chosen) {
  const [camera, zone, [since, until]] = [chosen.get("camera"), chosen.get("zone"), span(chosen)];
  return {
    type: chosen.get("type") || NOTABLE,
    ...(camera && { camera }),
    ...(zone && { zone: zone === WHOLE_PICTURE ? "" : zone }),
    ...(since && { since: new Date(since).toISOString() }),
    ...(until && { until: new Date(until).toISOString() }),
  };
}

/**
 * A value that is no longer on offer stays, since the history outlives cameras and zones.
 * @param {HTMLSelectElement} select
 * @param {Choice[]} choices
 * @param {string} value
 */
function offer(select, choices, value) {
  /** @type {Choice[]} */
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  if (JSON.stringify(all) !== JSON.stringify([...select.options].map((option) => [option.value, option.textContent]))) {
    select.replaceChildren(...all.map(([each, label]) => new Option(label, each)));
  }
  select.value = value;
}

/**
 * @param {string[]} names
 * @returns {Choice[]}
 */
const named = (names) => [...new Set(names)].map((name) => [name, name]);

/**
 * @param {URLSearchParams} chosen Kept up to date.
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
export function filterForm(chosen, signal, onChange) {
  /** @param {string} name */
  const select = (name) => el("select", { name });
  /** @param {string} name */
  const moment = (name) => el("input", { name, type: "datetime-local", max: "9998-12-31T23:59" });
  const [camera, zone, type, period] = [select("camera"), select("zone"), select("type"), select("period")];
  const [from, to] = [moment("from"), moment("to")];
  [from.value, to.value] = [chosen.get("from") ?? "", chosen.get("to") ?? ""];
  const between = [field("From", from), field("To", to)];
  const fields = [field("Camera", camera), field("Zone", zone), field("Kind", type), field("When", period)];
  const form = el("form", "filters", ...fields, ...between);
  /** @type {string[]} */
  let cameras = [];

  function update() {
    const name = chosen.get("camera") ?? "";
    const zones = (name ? [name] : cameras).flatMap((each) => findCamera(each)?.zones ?? []).map((each) => each.name);
    offer(camera, [["", "All cameras"], ...named(cameras)], name);
    offer(zone, [["", "Anywhere"], [WHOLE_PICTURE, "Whole picture"], ...named(zones)], chosen.get("zone") ?? "");
    offer(type, TYPES, chosen.get("type") ?? "");
    offer(period, PERIODS, chosen.get("period") ?? "");
    for (const each of between) each.hidden = period.value !== "between";
  }

  let known = "";
  onCameras(signal, (all) => {
    cameras = all.map(({ name }) => name);
    // Touching a list while it is open would lose the user's place in it.
    const settings = JSON.stringify(all.map(({ revision }) => revision));
    if (settings !== known) update();
    known = settings;
  });
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target === camera) zone.value = "";
    for (const { name, value } of [camera, zone, type, period, from, to]) {
      if (value) chosen.set(name, value);
      else chosen.delete(name);
    }
    update();
    onChange();
  };
  return form;
}
