// The share of the picture that was foreground over the last minutes, with events marked.

import { daemonNow } from "../shared/api.js";
import { arrange, button, el, keyed, place, setText, svg, unitDrawing } from "../shared/dom.js";
import { showEvent } from "../shared/events.js";
import { clockOf, describe } from "../shared/words.js";

/** @import { Entry } from "../shared/types.js" */

/** The plot takes the first of each that holds its data. */
const MINUTES = [1, 2, 4, 10];
const PERCENTS = [2, 4, 10, 20, 40, 100];
/** A longer time without a frame is drawn as a gap. */
const GAP_SECONDS = 3;

export class Plot {
  #area = svg("path", { class: "under" });
  #line = svg("path", { class: "line" });
  #marks = el("div", "marks");
  #levels = [el("span"), el("span"), el("span")];
  #times = [el("span"), el("span"), el("span", "", "now")];
  #chart = el("div", { className: "chart", role: "img" }, unitDrawing(this.#area, this.#line));
  /** @type {Entry[]} */
  #entries = [];
  /** @type {(entries: Entry[]) => HTMLElement[]} */
  #marksOf = keyed(
    (entry) => entry.id,
    (entry) => {
      const { title, tone } = describe(entry);
      const mark = button(`mark ${tone}`, () => showEvent(entry, this.#entries));
      // The keyboard reaches the same events through the list, without a stop at each of hundreds.
      return Object.assign(mark, { title: `${title}, ${clockOf(entry.wall_time)}`, tabIndex: -1 });
    },
  );
  element = el(
    "div",
    "plot",
    this.#marks,
    el("div", "levels", ...this.#levels),
    this.#chart,
    el("div", "times", ...this.#times),
  );

  /**
   * @param {[number, number][]} shares
   * @param {Entry[]} entries
   */
  draw(shares, entries) {
    const now = daemonNow() / 1000;
    const minutes = MINUTES.find((each) => 60 * each >= now - (shares[0]?.[0] ?? now)) ?? 10;
    /** @param {number} second */
    const across = (second) => Math.min(1, 1 - (now - second) / (60 * minutes));
    const shown = shares.filter(([second]) => across(second) >= 0);
    const peak = 100 * Math.max(0, ...shown.map(([, share]) => share));
    const top = PERCENTS.find((each) => each >= peak) ?? 100;

    let [line, area] = ["", ""];
    shown.forEach(([second, share], index) => {
      const [x, y] = [across(second), 1 - (100 * share) / top];
      const starts = second - (shown[index - 1]?.[0] ?? -Infinity) > GAP_SECONDS;
      const ends = (shown[index + 1]?.[0] ?? Infinity) - second > GAP_SECONDS;
      line += `${starts ? `M${x} ${y}` : ""}L${x} ${y}`;
      area += `${starts ? `M${x} 1` : ""}L${x} ${y}${ends ? "V1z" : ""}`;
    });
    this.#line.setAttribute("d", line);
    this.#area.setAttribute("d", area);
    this.#chart.ariaLabel = `At most ${peak.toFixed(1)} % of the picture was foreground in the last ${minutes} min`;
    this.#levels.forEach((label, index) => {
      setText(label, `${top - (index * top) / 2} %`);
    });
    this.#times.slice(0, 2).forEach((label, index) => {
      const ago = minutes / (index + 1);
      setText(label, ago < 1 ? `${60 * ago} s ago` : `${ago} min ago`);
    });

    /** @param {Entry} entry */
    const placeOf = (entry) => across(Date.parse(entry.wall_time) / 1000);
    this.#entries = entries;
    const marked = entries.filter((entry) => placeOf(entry) >= 0).reverse();
    const marks = this.#marksOf(marked);
    marked.forEach((entry, index) => {
      if (marks[index]) place(marks[index], [placeOf(entry), 0]);
    });
    arrange(this.#marks, marks);
  }
}
