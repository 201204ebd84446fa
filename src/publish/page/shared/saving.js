// Changes to the configuration, which never overwrite what somebody else changed meanwhile.

import { ApiError, cameraPath, request } from "./api.js";
import { findCamera, refreshCameras } from "./cameras.js";
import { ask } from "./notices.js";

/** @import { Camera } from "./types.js" */

/**
 * @param {() => Promise<unknown>} change
 * @returns {Promise<boolean>} False if it clashed with another change.
 */
async function tryChange(change) {
  const isDone = await change().then(
    () => true,
    (error) => (error instanceof ApiError && error.status === 409 ? false : Promise.reject(error)),
  );
  await refreshCameras();
  return isDone;
}

/**
 * @param {() => Promise<unknown>} change May run again, on top of the newer settings.
 * @returns {Promise<boolean>} False if the user called it off.
 */
export async function save(change) {
  // A clash with another browser is gone once the status is fresh. One with the file is not.
  if ((await tryChange(change)) || (await tryChange(change))) return true;
  const consequence =
    "Somebody edited it after bgsubd last read it. Loading it applies those edits, and then your change is saved on top.";
  if (!(await ask("The configuration file has changed", consequence, "Load it and save", "primary"))) return false;
  await request("POST", "reload");
  await refreshCameras();
  await change();
  await refreshCameras();
  return true;
}

/**
 * @param {string} name
 * @param {(camera: Camera) => Partial<Camera>} changesTo
 */
export function retune(name, changesTo) {
  return save(async () => {
    const camera = findCamera(name);
    if (!camera) throw new Error("this camera has been removed");
    await request("PATCH", cameraPath(name), { revision: camera.revision, ...changesTo(camera) });
  });
}
