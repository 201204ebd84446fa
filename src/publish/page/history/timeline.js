// When each camera had its visits.

import { daemonNow } from "../shared/api.js";
import { arrange, button, el, keyed, setText } from "../shared/dom.js";
import { clockOf, count, lengthOf } from "../shared/words.js";

/** @import { Visit } from "../shared/types.js" */

const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
/** The minutes between ticks: the first of these that leaves room for the labels. */
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, ...[1, 2, 7, 30, 365].map((days) => days * DAY_MINUTES)];
const LABEL_PIXELS = 76;
const SHORTEST_MS = 10 * MINUTE_MS;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

/**
 * Round times of the local day, which has 23 or 25 hours when the clocks change.
 * @param {number} since
 * @param {number} until
 * @param {number} most
 */
function ticksBetween(since, until, most) {
  const step = STEPS.find((minutes) => (until - since) / (minutes * MINUTE_MS) <= most);
  const first = new Date(since);
  /** @type {Set<number>} */
  const ticks = new Set();
  for (let minutes = 0; step; minutes += step) {
    const tick = new Date(first.getFullYear(), first.getMonth(), first.getDate(), 0, minutes).getTime();
    if (tick > until) break;
    if (tick >= since) ticks.add(tick);
  }
  return [...ticks];
}

export class Timeline {
  #axis = el("div", "axis");
  #rows = el("div");
  #onOpen;
  element = el("section", { className: "card timeline", ariaLabel: "Timeline", hidden: true }, this.#rows, this.#axis);

  /** @param {(visit: Visit) => void} onOpen */
  constructor(onOpen) {
    this.#onOpen = onOpen;
  }

  #ticksOf = keyed(Number, (/** @type {number} */ tick) => {
    const isMidnight = new Date(tick).setHours(0, 0, 0, 0) === tick;
    return el("span", isMidnight ? "tick day" : "tick", el("span", "", (isMidnight ? DATE : TIME).format(tick)));
  });

  #rowsOf = keyed(String, (/** @type {string} */ camera) => {
    const [tally, track] = [el("span", "hint"), el("div", "track")];
    const element = el("div", "lane", el("div", "name", el("strong", { title: camera }, camera), tally), track);
    // The keyboard reaches the same visits through their cards.
    const barsOf = keyed(
      (/** @type {Visit} */ visit) => visit.id,
      (visit) =>
        Object.assign(
          button("bar", () => this.#onOpen(visit)),
          { tabIndex: -1 },
        ),
    );
    return { camera, element, tally, track, barsOf };
  });

  /**
   * @param {string[]} cameras These have a row even without a visit.
   * @param {Visit[]} visits
   * @param {[since?: number, until?: number]} span An open end is taken from the visits or the clock.
   */
  draw(cameras, visits, [from, to]) {
    this.element.hidden = visits.length === 0;
    if (this.element.hidden) return;
    const starts = visits.map((visit) => Date.parse(visit.start));
    const until = Math.min(to || Infinity, Math.max(daemonNow(), ...starts));
    const since = from || until - Math.max(SHORTEST_MS, 1.02 * (until - Math.min(...starts)));
    /** @param {number} time */
    const percent = (time) => 100 * Math.min(1, Math.max(0, (time - since) / (until - since)));

    const rows = this.#rowsOf([...cameras, ...visits.map((visit) => visit.camera)]);
    const visitsOf = Map.groupBy(visits.toReversed(), (visit) => visit.camera);
    for (const { camera, tally, track, barsOf } of rows) {
      const own = visitsOf.get(camera) ?? [];
      const bars = barsOf(own);
      own.forEach(({ start, end, duration }, index) => {
        const [left, right] = [percent(Date.parse(start)), percent(end ? Date.parse(end) : until)];
        Object.assign(bars[index]?.style ?? {}, { left: `min(${left}%, 100% - 4px)`, width: `${right - left}%` });
        bars[index]?.setAttribute("title", `${clockOf(start)}, ${lengthOf(duration)}`);
      });
      arrange(track, bars);
      setText(tally, count(own.length, "visit"));
    }
    arrange(
      this.#rows,
      rows.map((row) => row.element),
    );

    const times = ticksBetween(since, until, (this.#axis.clientWidth || innerWidth / 2) / LABEL_PIXELS);
    const ticks = this.#ticksOf(times);
    times.forEach((time, index) => {
      ticks[index]?.style.setProperty("left", `${percent(time)}%`);
    });
    arrange(this.#axis, ticks);
  }
}
