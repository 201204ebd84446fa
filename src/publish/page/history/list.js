// A list of cards by day that keeps itself up to date, and pages back.

import { arrange, button, el, keyed, setText } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { here } from "../shared/place.js";
import { repeat } from "../shared/timing.js";
import { count, dayOf, explain } from "../shared/words.js";

/** How many of the newest are asked for again, to see what has changed. */
const REFRESHED = 60;
const INTERVAL_MS = 2000;

/**
 * @template Item
 * @typedef {object} Subject
 * @property {string} noun
 * @property {number} page How many are loaded at a time.
 * @property {string} none What to say when there is nothing.
 * @property {(paging: Record<string, string>) => Promise<Item[]>} find Newest first.
 * @property {(item: Item) => string} timeOf
 * @property {(item: Item) => unknown} keyOf Changes when its card has to.
 * @property {(item: Item, all: () => Item[]) => HTMLElement} card
 * @property {(items: Item[], hasOlder: boolean) => void} [onShow]
 */

/**
 * @template {{ id: number }} Item
 * @param {Subject<Item>} subject
 * @param {AbortSignal} signal
 */
export function cardList(subject, signal) {
  /** @typedef {{ items: Item[], hasOlder: boolean }} Listing */
  const place = here();
  let shown = /** @type {Listing} */ (place.list ?? { items: [], hasOlder: false });
  /** What is shown, and what has come since. */
  let latest = shown;
  const [grid, verdict, failure] = [el("div", "events"), el("p", "card empty hint"), el("p", "note bad")];
  const more = button("more", () => attempt(loadOlder), "Show older");
  const news = button("primary news", () => {
    scrollTo(0, 0);
    show(latest);
  });
  /** @typedef {[item: Item, day?: string]} Row */
  /** @type {(rows: Row[]) => HTMLElement[]} */
  const elementsOf = keyed(
    ([item, day]) => (day ? `${day} ${item.id}` : subject.keyOf(item)),
    ([item, day]) => (day ? el("h2", "", day) : subject.card(item, () => shown.items)),
  );

  /** @param {Listing} listing */
  function show(listing) {
    if (signal.aborted) return;
    place.list = shown = listing;
    const days = shown.items.map((item) => dayOf(subject.timeOf(item)));
    /** @type {(item: Item, index: number) => Row[]} */
    const rowsOf = (item, index) => (days[index] === days[index - 1] ? [[item]] : [[item, days[index]], [item]]);
    arrange(grid, elementsOf(shown.items.flatMap(rowsOf)));
    const unseen = latest.items.filter(({ id }) => id > (shown.items[0]?.id ?? 0)).length;
    setText(news, count(unseen, `new ${subject.noun}`));
    [news.hidden, more.hidden] = [unseen === 0, !shown.hasOlder];
    subject.onShow?.(shown.items, shown.hasOlder);
  }

  async function loadOlder() {
    const last = shown.items.at(-1)?.id;
    const older = await subject.find({ limit: `${subject.page}`, before: `${last}` });
    /** @param {Listing} listing */
    const extended = (listing) =>
      listing.items.at(-1)?.id === last
        ? { items: [...listing.items, ...older], hasOlder: older.length === subject.page }
        : listing;
    latest = extended(latest);
    show(extended(shown));
  }

  async function refresh() {
    const limit = latest.items.length ? REFRESHED : subject.page;
    const newest = await subject.find({ limit: `${limit}` });
    const joint = newest.length < limit ? -1 : latest.items.findIndex(({ id }) => id === newest.at(-1)?.id);
    latest =
      joint < 0
        ? { items: newest, hasOlder: newest.length === limit }
        : { ...latest, items: [...newest, ...latest.items.slice(joint + 1)] };
    // New cards would push those that somebody has scrolled to out of place, so they wait behind a button.
    const isReading = scrollY > 0 && shown.items.length > 0;
    const updated = shown.items.map((item) => newest.find(({ id }) => id === item.id) ?? item);
    show(isReading ? { ...shown, items: updated } : latest);
    setText(verdict, shown.items.length ? "" : subject.none);
    setText(failure, "");
  }

  show(shown);
  repeat(signal, async () => {
    await refresh().catch((error) => setText(failure, `This list is not up to date: ${explain(error, false)}`));
    return INTERVAL_MS;
  });
  return el("div", "stack", news, failure, grid, verdict, more);
}
