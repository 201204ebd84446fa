// Past events by day, with their snapshots.

import { filterForm, toQuery } from "./history-filter.js";
import { request } from "./shared/api.js";
import { arrange, button, el, keyed, setText } from "./shared/dom.js";
import { eventCard, search } from "./shared/events.js";
import { attempt } from "./shared/notices.js";
import { repeat } from "./shared/timing.js";
import { clockOf, count, dayOf, explain } from "./shared/words.js";

/** @import { Entry } from "./shared/types.js" */

const PAGE = 60;
const INTERVAL_MS = 2000;

/**
 * @param {URLSearchParams} chosen
 * @param {AbortSignal} signal
 */
export function historyView(chosen, signal) {
  const [summary, problem, results] = [el("p", "hint"), el("p", "note bad"), el("div")];
  let listed = new AbortController();
  function list() {
    listed.abort();
    listed = new AbortController();
    results.replaceChildren(eventList(toQuery(chosen), AbortSignal.any([signal, listed.signal])));
  }
  const form = filterForm(chosen, signal, () => {
    history.replaceState(null, "", `#/history?${chosen}`);
    list();
  });
  list();
  repeat(signal, async () => {
    /** @type {{ enabled: boolean, max_days: number, max_megabytes: number, problem: string | null }} */
    const status = await request("GET", "history/status");
    const kept = `Kept for ${count(status.max_days, "day")}, up to ${status.max_megabytes.toLocaleString()} MB`;
    setText(summary, status.enabled ? kept : "Recording is switched off in the configuration file");
    setText(problem, status.problem ? `New events are not being recorded: ${status.problem}. Detection goes on.` : "");
    return INTERVAL_MS;
  });
  return el("div", "stack", el("div", "", el("h1", "", "History"), summary), form, problem, results);
}

/**
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 */
function eventList(query, signal) {
  /** @type {Entry[]} */
  let entries = [];
  const [grid, verdict] = [el("div", "events"), el("p", "card empty hint")];
  const more = Object.assign(
    button("more", () => attempt(loadOlder), "Show older"),
    { hidden: true },
  );
  /** @type {(items: (Entry | string)[]) => HTMLElement[]} */
  const elementsOf = keyed(
    (item) => (typeof item === "string" ? item : item.id),
    (item) =>
      typeof item === "string"
        ? el("h2", "", item)
        : eventCard(item, `${clockOf(item)} · ${item.camera}`, () => entries),
  );

  /** @param {Entry[]} all */
  function show(all) {
    entries = all;
    // Of equal keys only the first counts, so each day gets one heading.
    arrange(grid, elementsOf(entries.flatMap((entry) => [dayOf(entry), entry])));
    setText(verdict, entries.length ? "" : "No events match.");
  }

  async function loadOlder() {
    const last = entries.at(-1);
    const older = await search({ ...query, limit: `${PAGE}`, before: `${last?.id}` });
    if (entries.at(-1) !== last) return;
    more.hidden = older.length < PAGE;
    show([...entries, ...older]);
  }

  async function loadNewest() {
    const newest = await search({ ...query, limit: `${PAGE}` });
    const joint = newest.findIndex(({ id }) => id === entries[0]?.id);
    if (joint < 0) more.hidden = newest.length < PAGE;
    show(joint < 0 ? newest : [...newest.slice(0, joint), ...entries]);
  }

  repeat(signal, async () => {
    // New cards would push those that somebody is looking at out of place.
    const isReading = scrollY > 0 || grid.matches(":hover, :focus-within") || document.querySelector("dialog");
    if (!(entries.length && isReading)) await loadNewest().catch((error) => setText(verdict, explain(error)));
    return INTERVAL_MS;
  });
  return el("div", "stack", grid, verdict, more);
}
