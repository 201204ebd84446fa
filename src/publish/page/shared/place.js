// What each step of the browser's history showed, so that Back returns to the same place.

const STEPS_KEPT = 20;

/** @typedef {{ scroll: number, list?: unknown }} Place */

/** @type {Map<number, Place>} */
const places = new Map();
/** @type {Place} */
let current = { scroll: 0 };

history.scrollRestoration = "manual";

/** The view keeps in it what it needs to have its old height at once. */
export const here = () => current;

/** Notes where the old view was left, and gives the place of the step that is now current. */
export function arrive() {
  current.scroll = scrollY;
  const step = history.state?.step ?? Math.random();
  history.replaceState({ step }, "");
  current = places.get(step) ?? { scroll: 0 };
  places.delete(step);
  places.set(step, current);
  for (const old of [...places.keys()].slice(0, -STEPS_KEPT)) places.delete(old);
  return current;
}

/**
 * Lets Back close a dialog, where it would otherwise leave the view below it.
 * @param {HTMLDialogElement} dialog
 */
export function closeOnBack(dialog) {
  const close = () => dialog.close();
  history.pushState({ ...history.state, hasDialog: true }, "");
  addEventListener("popstate", close);
  dialog.addEventListener("close", () => {
    removeEventListener("popstate", close);
    if (history.state?.hasDialog) history.back();
  });
}
