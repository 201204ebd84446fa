// States, events and errors in plain words.

/** @import { Camera, Entry, State } from "./types.js" */

/** @type {Record<State, { label: string, tone: string, why: string }>} */
export const STATES = {
  connecting: { label: "Connecting", tone: "busy", why: "Waiting for the camera to answer." },
  learning: { label: "Learning", tone: "busy", why: "Learning the empty scene. Nothing is reported until then." },
  ready: { label: "Watching", tone: "good", why: "Watching for motion." },
  stalled: { label: "No video", tone: "bad", why: "The camera is connected but sends no video." },
  frozen: { label: "Stuck", tone: "warn", why: "The camera keeps sending the same picture. Try restarting it." },
  covered: { label: "Covered", tone: "warn", why: "The picture has gone blank. Something may be on the lens." },
  offline: { label: "Offline", tone: "bad", why: "The camera is not connected." },
};

export const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };

/** @type {Record<string, [string, string]>} */
const CAUSES = {
  light: ["Light changed", "The light changed, and the background was adjusted to it. This is not motion."],
  infrared: ["Day/night switch", "The camera switched between colour and infrared. This is not motion."],
  view: ["View changed", "The view changed in a way that light does not explain, so it was learned again."],
  size: ["Picture size changed", "The camera began to send another size, so the background was learned again."],
};

/**
 * @param {string} text
 * @param {boolean} [starts] False if it follows a colon.
 */
export function sentence(text, starts = true) {
  // The program's name, a key and an address keep their spelling.
  const firstWord = /^(?!bgsubd)\p{Ll}(?=\p{Ll}*[,:']?(\s|$))/u;
  return text.replace(firstWord, (letter) => (starts ? letter.toUpperCase() : letter)).replace(/(?<![.?])$/, ".");
}

/**
 * @param {unknown} error
 * @param {boolean} [starts] As for {@link sentence}.
 */
export function explain(error, starts) {
  const message = error instanceof Error ? error.message : String(error);
  // The daemon names keys as its file has them, which a form does not show.
  return sentence(message.replace(/^camera\.(\w+\.)?/, "the "), starts);
}

/**
 * Why a camera is not watching.
 * @param {Camera} camera
 */
export function trouble({ state, problem }) {
  return problem ? sentence(problem) : STATES[state].why;
}

/**
 * @param {Entry} entry
 * @returns {{ title: string, why: string, tone: string }}
 */
export function describe({ type, zone, wall_time, end, line, direction = "right", cause = "", state = "ready" }) {
  const where = zone === null ? "" : ` in ${zone}`;
  switch (type) {
    case "motion_start": {
      const length = end ? ` The motion lasted ${lengthOf((Date.parse(end) - Date.parse(wall_time)) / 1000)}.` : "";
      return { title: `Motion${where}`, why: `What is in the box moved.${length}`, tone: "motion" };
    }
    case "line_crossed":
      return {
        title: `Crossed ${line} ${ARROWS[direction]}`,
        why: `What is in the box went ${direction} across the line.`,
        tone: "lines",
      };
    case "visit_start":
      return { title: "Visit began", why: "Something came into view.", tone: "motion" };
    case "visit_end":
      return { title: "Visit ended", why: "Everything that came into view has left.", tone: "idle" };
    case "motion_end":
      return { title: `Motion ended${where}`, why: "Nothing was moving there any more.", tone: "idle" };
    case "object_static":
      return { title: `Object stopped${where}`, why: "Something came into view and stayed there.", tone: "warn" };
    case "scene_change": {
      const [title, why] = CAUSES[cause] ?? ["Scene changed", ""];
      return { title, why, tone: "busy" };
    }
    case "camera_state":
      return {
        title: `Camera: ${STATES[state].label.toLowerCase()}`,
        why: STATES[state].why,
        tone: STATES[state].tone,
      };
  }
}

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function lengthOf(seconds) {
  const whole = Math.max(1, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });

/** @param {string} time */
export const clockOf = (time) => CLOCK.format(new Date(time));

/** @param {string} time */
export function dayOf(time) {
  const [day, other] = [new Date(time), new Date()];
  if (day.toDateString() === other.toDateString()) return "Today";
  other.setDate(other.getDate() - 1);
  return day.toDateString() === other.toDateString() ? "Yesterday" : DAY.format(day);
}
