// What is going wrong behind the pictures: the history, clips and hooks.

import { request } from "./api.js";
import { onCameras } from "./cameras.js";
import { arrange, el, keyed } from "./dom.js";
import { repeat } from "./timing.js";
import { count, sentence } from "./words.js";

/** @import { HistoryStatus, Hook } from "./types.js" */
/** @typedef {[tone: string, text: string]} Trouble */

const INTERVAL_MS = 2000;

/** Outlives a view, so that the next one does not jump when the answers come. @type {Trouble[]} */
let known = [];

/**
 * @param {HistoryStatus} status
 * @returns {Trouble[]}
 */
function ofHistory({ problem, lost_events }) {
  if (problem) return [["bad", `New visits and events are not being recorded: ${problem}. Detection goes on.`]];
  return lost_events ? [["warn", `${count(lost_events, "event")} could not be recorded since bgsubd started.`]] : [];
}

/**
 * @param {Hook} hook
 * @returns {Trouble[]}
 */
function ofHook({ number, target, problem, delivered, failed, dropped }) {
  const [name, lost] = [`Hook ${number} (${target})`, failed + dropped];
  const tally = lost ? `${lost.toLocaleString()} of ${count(lost + delivered, "event")} did not reach it.` : "";
  if (problem) return [["bad", `${name} is failing. ${tally} ${sentence(problem)}`]];
  return lost ? [["warn", `${name}: ${tally}`]] : [];
}

/**
 * @param {AbortSignal} signal
 * @param {(status: HistoryStatus) => void} [onStatus]
 */
export function troubleNotes(signal, onStatus) {
  const element = el("div", { className: "notes", role: "status" });
  /** @type {(troubles: Trouble[]) => HTMLElement[]} */
  const notesOf = keyed(String, ([tone, text]) => el("p", `note ${tone}`, text));
  onCameras(signal, (cameras) => {
    /** @type {Trouble[]} */
    const ofClips = cameras.flatMap(({ name, clip_problem }) =>
      clip_problem ? [["bad", `Clips of ${name} are not being recorded: ${sentence(clip_problem, false)}`]] : [],
    );
    arrange(element, notesOf([...known, ...ofClips]));
  });
  repeat(signal, async () => {
    /** @type {[HistoryStatus, Hook[]]} */
    const [status, hooks] = await Promise.all([request("GET", "history/status"), request("GET", "hooks")]);
    known = [...ofHistory(status), ...hooks.flatMap(ofHook)];
    onStatus?.(status);
    return INTERVAL_MS;
  });
  return element;
}
