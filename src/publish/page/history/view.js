// What has happened: visits, or the events that they are made of.

import { daemonNow, request } from "../shared/api.js";
import { allCameras } from "../shared/cameras.js";
import { el, segments, setText } from "../shared/dom.js";
import { eventCard, search } from "../shared/events.js";
import { here } from "../shared/place.js";
import { troubleNotes } from "../shared/troubles.js";
import { clockOf, count } from "../shared/words.js";
import { filterForm, showsEvents, toQuery } from "./filter.js";
import { cardList } from "./list.js";
import { spanOf } from "./period.js";
import { Timeline } from "./timeline.js";
import { editionOf, showVisit, visitCard } from "./visits.js";

/** @import { Entry, Visit } from "../shared/types.js" */
/** @import { Subject } from "./list.js" */

/** Outlives the view: on a phone it can wrap the heading, which would move the list after Back has found its place. */
let retention = "\u00a0";

/**
 * @param {URLSearchParams} chosen
 * @param {AbortSignal} signal
 */
export function historyView(chosen, signal) {
  const [summary, results] = [el("p", "hint", retention), el("div", "stack")];
  let listed = new AbortController();
  function list() {
    listed.abort();
    listed = new AbortController();
    const parts = (showsEvents(chosen) ? eventList : visitList)(chosen, AbortSignal.any([signal, listed.signal]));
    results.replaceChildren(...parts);
  }
  const form = filterForm(chosen, signal, () => {
    history.replaceState(history.state, "", `#/history?${chosen}`);
    here().list = undefined;
    list();
  });
  list();
  const troubles = troubleNotes(signal, ({ enabled, max_days, max_megabytes }) => {
    const kept = `Kept for ${count(max_days, "day")}, up to ${max_megabytes.toLocaleString()} MB`;
    retention = enabled ? kept : "Recording is switched off in the configuration file";
    setText(summary, retention);
  });
  const current = showsEvents(chosen) ? "events" : "visits";
  const kinds = segments("What to list", { visits: "Visits", events: "Events" }, current, (show) => {
    location.hash = `#/history?${new URLSearchParams({ ...Object.fromEntries(chosen), show })}`;
  });
  const heading = el("div", "heading", el("div", "", el("h1", "", "History"), summary), kinds);
  return el("div", "stack", heading, form, troubles, results);
}

/**
 * @param {URLSearchParams} chosen
 * @param {AbortSignal} signal
 */
function eventList(chosen, signal) {
  /** @type {Subject<Entry>} */
  const events = {
    noun: "event",
    page: 60,
    none: "No events match.",
    find: (paging) => search({ ...toQuery(chosen), ...paging }),
    timeOf: (entry) => entry.wall_time,
    keyOf: (entry) => entry.id,
    card: (entry, all) => eventCard(entry, `${clockOf(entry.wall_time)} · ${entry.camera}`, all),
  };
  return [cardList(events, signal)];
}

/**
 * @param {URLSearchParams} chosen
 * @param {AbortSignal} signal
 */
function visitList(chosen, signal) {
  /** @type {Visit[]} */
  let listed = [];
  const timeline = new Timeline((visit) => showVisit(visit, listed));
  /** @type {Subject<Visit>} */
  const visits = {
    noun: "visit",
    // Enough for the timeline to hold a night. Only the pictures in view are fetched.
    page: 300,
    none: "No visits match. A visit lasts while anything that came into an armed camera's view is there.",
    find: (paging) => request("GET", `visits?${new URLSearchParams({ ...toQuery(chosen), ...paging })}`),
    timeOf: (visit) => visit.start,
    keyOf: (visit) => [visit.id, editionOf(visit), visit.has_snapshot, visit.has_clip].join(),
    card: visitCard,
    onShow(all, hasOlder) {
      listed = all;
      const [[since, until], camera] = [spanOf(chosen, daemonNow()), chosen.get("camera")];
      // Time whose visits have not been loaded would look quiet.
      timeline.draw(camera ? [camera] : allCameras().map(({ name }) => name), all, [
        hasOlder ? undefined : since,
        until,
      ]);
    },
  };
  return [timeline.element, cardList(visits, signal)];
}
