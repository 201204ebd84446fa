// Changes to the configuration, which never overwrite what somebody else changed meanwhile.

import { ApiError, cameraPath, request } from "./api.js";
import { findCamera, refreshCameras } from "./cameras.js";
import { el } from "./dom.js";
import { ask } from "./notices.js";

/** @import { Camera } from "./types.js" */

/** @typedef {{ change: "uncovered" | "removed" | "added" | "changed" | "other", camera?: string }} Difference */

/** @param {Difference} difference */
function tell({ change: kind, camera }) {
  const words = {
    uncovered: `A private area of ${camera} is dropped or redrawn, so what it hides may show.`,
    removed: `${camera} is removed.`,
    added: `${camera} is added.`,
    changed: `The settings of ${camera} change.`,
    other: "Settings that belong to no camera change.",
  };
  return el("li", kind === "uncovered" ? "bad" : "", words[kind]);
}

/**
 * Asks again if the file changes once more while the question is open.
 * @returns {Promise<boolean>}
 */
async function mayLoadFile() {
  /** @type {() => Promise<Difference[]>} */
  const compare = () => request("GET", "reload");
  const differences = await compare();
  const intro =
    "Somebody edited it after bgsubd last read it. Loading it applies those edits, and then your change is saved on top.";
  const consequence = el("div", "", el("p", "", intro), el("ul", "changes", ...differences.map(tell)));
  const tone = differences.some((each) => each.change === "uncovered") ? "danger" : "primary";
  if (!(await ask("The configuration file has changed", consequence, "Load it and save", tone))) return false;
  return JSON.stringify(await compare()) === JSON.stringify(differences) || mayLoadFile();
}

/**
 * @param {() => Promise<unknown>} attempt
 * @returns {Promise<boolean>} False if it clashed with another change.
 */
async function tryChange(attempt) {
  const isDone = await attempt().then(
    () => true,
    (error) => (error instanceof ApiError && error.status === 409 ? false : Promise.reject(error)),
  );
  await refreshCameras();
  return isDone;
}

/**
 * @param {() => Promise<unknown>} attempt May run again, on top of the newer settings.
 * @returns {Promise<boolean>} False if the user called it off.
 */
export async function save(attempt) {
  // A clash with another browser is gone once the status is fresh. One with the file is not.
  if ((await tryChange(attempt)) || (await tryChange(attempt))) return true;
  if (!(await mayLoadFile())) return false;
  await request("POST", "reload");
  await refreshCameras();
  await attempt();
  await refreshCameras();
  return true;
}

/**
 * @param {string} name
 * @param {(camera: Camera) => Partial<Camera & { username: string, password: string }>} changesTo
 */
export function change(name, changesTo) {
  return save(async () => {
    const camera = findCamera(name);
    if (!camera) throw new Error("this camera has been removed");
    await request("PATCH", cameraPath(name), { revision: camera.revision, ...changesTo(camera) });
  });
}
