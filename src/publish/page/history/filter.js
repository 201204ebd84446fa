// The form that narrows the history, and the query that it stands for.

import { connection, daemonNow, request } from "../shared/api.js";
import { onCameras } from "../shared/cameras.js";
import { el, field } from "../shared/dom.js";
import { NOTABLE } from "../shared/events.js";
import { localMinute, PERIODS, spanOf } from "./period.js";

/**
 * @typedef {[value: string, label: string]} Choice
 * @typedef {{ name: string, zones: string[] }} Names A camera and its zones.
 */

/** No name has a control character, so this cannot be a zone's. */
const WHOLE_PICTURE = "\t";

/** @type {Choice[]} */
const TYPES = [
  ["", "The main kinds"],
  ["motion_start", "Motion"],
  ["line_crossed", "Line crossings"],
  ["object_static", "Stopped objects"],
  ["scene_change", "Changes of light or view"],
  ["camera_state", "Camera states"],
  [`${NOTABLE},motion_end,visit_start,visit_end`, "Everything"],
];

/** The names that the history holds, which outlive cameras and zones. @type {Names[]} */
let recorded = [];

/** @param {URLSearchParams} chosen */
export const showsEvents = (chosen) => chosen.get("show") === "events";

/**
 * @param {URLSearchParams} chosen
 * @returns {Record<string, string>} The parameters of `/api/history` or `/api/visits`.
 */
export function toQuery(chosen) {
  const [camera, zone, [since, until]] = [chosen.get("camera"), chosen.get("zone"), spanOf(chosen, daemonNow())];
  return {
    ...(camera && { camera }),
    ...(zone && zone !== WHOLE_PICTURE && { zone }),
    ...(showsEvents(chosen) && { type: chosen.get("type") || NOTABLE, ...(zone === WHOLE_PICTURE && { zone: "" }) }),
    ...(since && { since: new Date(since).toISOString() }),
    ...(until && { until: new Date(until).toISOString() }),
  };
}

/**
 * Leaves a list that is right alone, since touching an open one would lose the user's place in it.
 * @param {HTMLSelectElement} select
 * @param {Choice[]} choices
 * @param {string} value Is offered even if it is none of them.
 */
function offer(select, choices, value) {
  /** @type {Choice[]} */
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  if (JSON.stringify(all) === select.dataset.offered && value === select.dataset.value) return;
  if (JSON.stringify(all) !== select.dataset.offered) {
    select.replaceChildren(...all.map(([each, label]) => new Option(label, each)));
  }
  select.dataset.offered = JSON.stringify(all);
  select.value = select.dataset.value = value;
}

/**
 * @param {string[]} present
 * @param {string[]} past
 * @returns {Choice[]}
 */
const named = (present, past) =>
  [...new Set([...present, ...past])].map((name) => [name, present.includes(name) ? name : `${name} (removed)`]);

/**
 * A date and a time in inputs of their own: one input for both has no value until both are typed.
 * @param {string} label
 * @param {string} text
 */
function momentField(label, text) {
  const date = el("input", { type: "date", min: "1970-01-02", max: "9998-12-31", ariaLabel: `${label} date` });
  const time = el("input", { type: "time", ariaLabel: `${label} time` });
  [date.value = "", time.value = ""] = text.split("T");
  function read() {
    if (time.value && !date.value && !date.validity.badInput) date.value = localMinute(daemonNow()).slice(0, 10);
    return date.validity.valid ? [date.value, time.value].filter(Boolean).join("T") : "";
  }
  return { element: el("div", "field moment", el("span", "", label), el("div", "pair", date, time)), read };
}

/**
 * @param {URLSearchParams} chosen Kept up to date.
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
export function filterForm(chosen, signal, onChange) {
  /** @param {string} name */
  const wanted = (name) => chosen.get(name) ?? "";
  const [camera, zone, type, period] = [el("select"), el("select"), el("select"), el("select")];
  const [from, to] = [momentField("From", wanted("from")), momentField("To", wanted("to"))];
  const kind = Object.assign(field("Kind", type), { hidden: !showsEvents(chosen) });
  const fields = [field("Camera", camera), field("Zone", zone), kind, field("When", period)];
  const form = el("form", "filters", ...fields, from.element, to.element);
  /** @type {Choice[]} */
  const places = showsEvents(chosen)
    ? [
        ["", "Anywhere"],
        [WHOLE_PICTURE, "Whole picture"],
      ]
    : [["", "Anywhere"]];
  /** @type {Names[]} */
  let running = [];
  /** The names that were running when the history was last asked for its own. */
  let asked = "";

  function update() {
    /** @param {Names[]} all */
    const zonesOf = (all) =>
      all.filter(({ name }) => [name, ""].includes(wanted("camera"))).flatMap(({ zones }) => zones);
    /** @param {Names[]} all */
    const camerasOf = (all) => all.map(({ name }) => name);
    const place = showsEvents(chosen) ? wanted("zone") : wanted("zone").replace(WHOLE_PICTURE, "");
    offer(camera, [["", "All cameras"], ...named(camerasOf(running), camerasOf(recorded))], wanted("camera"));
    offer(zone, [...places, ...named(zonesOf(running), zonesOf(recorded))], place);
    offer(type, TYPES, wanted("type"));
    offer(period, PERIODS, wanted("period"));
    from.element.hidden = to.element.hidden = wanted("period") !== "between";
  }

  onCameras(signal, (cameras) => {
    running = cameras.map(({ name, zones }) => ({ name, zones: zones.map((each) => each.name) }));
    update();
    if (JSON.stringify(running) !== asked) recall();
  });
  async function recall() {
    asked = JSON.stringify(running);
    try {
      recorded = await request("GET", "history/cameras");
      update();
    } catch {
      if (connection.state === "lost") asked = "";
    }
  }
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target === camera) zone.value = "";
    const selects = { camera: camera.value, zone: zone.value, type: type.value, period: period.value };
    for (const [name, value] of Object.entries({ ...selects, from: from.read(), to: to.read() })) {
      if (value) chosen.set(name, value);
      else chosen.delete(name);
    }
    update();
    onChange();
  };
  return form;
}
