// The status of all cameras, kept fresh for whichever view is shown.

import { request } from "./api.js";
import { repeat } from "./timing.js";

/** @import { Camera } from "./types.js" */

const INTERVAL_MS = 500;
/** A camera counts as overloaded for this long after it dropped a frame. */
const OVERLOAD_MS = 5000;

/** @type {Camera[]} */
let cameras = [];
/** @type {Map<string, number>} */
const lastDrop = new Map();
const changes = new EventTarget();
let asked = 0;
let answered = 0;

export const allCameras = () => cameras;

/** @param {string} name */
export const findCamera = (name) => cameras.find((camera) => camera.name === name);

/** @param {Camera} camera */
export const isDropping = (camera) => performance.now() - (lastDrop.get(camera.name) ?? -Infinity) < OVERLOAD_MS;

export async function refreshCameras() {
  const turn = ++asked;
  /** @type {Camera[]} */
  const fresh = await request("GET", "cameras");
  // An answer that was overtaken would show a change as undone.
  if (turn < answered) return;
  answered = turn;
  for (const { name, dropped } of fresh) {
    if (dropped > (findCamera(name)?.dropped ?? dropped)) lastDrop.set(name, performance.now());
  }
  cameras = fresh;
  changes.dispatchEvent(new Event("change"));
}

/** @param {AbortSignal} signal */
export function followCameras(signal) {
  repeat(signal, async () => {
    // The views must also learn that what they show is no longer known.
    await refreshCameras().catch(() => changes.dispatchEvent(new Event("change")));
    return INTERVAL_MS;
  });
}

/**
 * Calls `listener` now, and with each new status.
 * @param {AbortSignal} signal
 * @param {(cameras: Camera[]) => void} listener
 */
export function onCameras(signal, listener) {
  changes.addEventListener("change", () => listener(cameras), { signal });
  listener(cameras);
}

/**
 * Like {@link onCameras}, for one camera while it exists.
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {(camera: Camera) => void} listener
 */
export function onCamera(name, signal, listener) {
  onCameras(signal, () => {
    const camera = findCamera(name);
    if (camera) listener(camera);
  });
}
