// The stretches of time that the history can be narrowed to.

const HOUR_MS = 3_600_000;

/** @type {[value: string, label: string][]} */
export const PERIODS = [
  ["", "Any time"],
  ["hour", "Last hour"],
  ["night", "Last night"],
  ["today", "Today"],
  ["week", "Last 7 days"],
  ["between", "Between…"],
];

/**
 * The local date and minute, as inputs and the address have them.
 * @param {number} ms
 */
export const localMinute = (ms) => new Date(ms - 60_000 * new Date(ms).getTimezoneOffset()).toISOString().slice(0, 16);

/**
 * @param {string | null} text A local date, with or without a time.
 * @param {string} usualTime
 */
const momentOf = (text, usualTime) => (text ? Date.parse(text.includes("T") ? text : `${text}T${usualTime}`) : NaN);

/**
 * @param {URLSearchParams} chosen
 * @param {number} nowMs
 * @returns {[since?: number, until?: number]} An open end is missing or NaN.
 */
export function spanOf(chosen, nowMs) {
  const now = new Date(nowMs);
  /** @type {(hour: number, daysAgo: number) => number} */
  const at = (hour, daysAgo) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo, hour).getTime();
  switch (chosen.get("period")) {
    case "hour":
      return [nowMs - HOUR_MS];
    case "night":
      return [at(18, 1), at(8, 0)];
    case "today":
      return [at(0, 0)];
    case "week":
      return [nowMs - 7 * 24 * HOUR_MS];
    case "between":
      // The minute or the day that is given as the end is meant to count.
      return [momentOf(chosen.get("from"), "00:00"), momentOf(chosen.get("to"), "23:59") + 60_000];
    default:
      return [];
  }
}
