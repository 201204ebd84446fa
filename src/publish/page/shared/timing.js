// Work that repeats, but only while somebody can see it.

const RETRY_MS = 1000;

/**
 * @param {number} ms
 * @returns {Promise<void>}
 */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs `job` now and again until `signal` fires. A hidden tab asks for nothing, so the daemon encodes nothing for it.
 * @param {AbortSignal} signal
 * @param {() => Promise<number>} job Gives the milliseconds to wait before the next run.
 */
export async function repeat(signal, job) {
  while (!signal.aborted) {
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));
    } else {
      await pause(await job().catch(retryLater));
    }
  }
}

/** @param {unknown} error */
function retryLater(error) {
  // A request that failed shows in the banner or in the camera's state already.
  if (!(error instanceof Error && "status" in error)) console.warn(error);
  return RETRY_MS;
}
