// All cameras, live.

import { addCamera } from "./add-camera.js";
import { cameraLink } from "./shared/api.js";
import { isDropping, onCameras } from "./shared/cameras.js";
import { arrange, button, el, icon, keyed, setText } from "./shared/dom.js";
import { keepLive } from "./shared/live.js";
import { Screen, Vitals } from "./shared/screen.js";
import { count } from "./shared/words.js";

/** @import { Camera, Session } from "./shared/types.js" */

const OVERLOAD =
  "This machine cannot keep up, so it drops frames. To lighten the load, set max_height or max_fps on the cameras " +
  "in the configuration file.";

/** @param {Camera} camera */
function makeTile({ name }) {
  const [screen, vitals] = [new Screen(name), new Vitals()];
  const caption = el("div", "caption", el("h2", { title: name }, name), vitals.badge, vitals.rate);
  const element = el("a", { className: "card tile", href: cameraLink(name) }, screen.element, caption);
  return { element, screen, vitals };
}

/** @param {Camera[]} cameras */
function summarise(cameras) {
  const troubled = cameras.filter(({ state }) => !["ready", "learning", "connecting"].includes(state)).length;
  const watching = cameras.filter(({ state }) => state === "ready").length;
  return `${watching} of ${count(cameras.length, "camera")} watching${troubled ? ` · ${troubled} in trouble` : ""}`;
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function gridView(session, signal) {
  const [grid, summary, overload] = [el("div", "grid"), el("p", "hint"), el("p", "note warn", OVERLOAD)];
  const invitation = el("p", "hint", "Add a network camera or a webcam to see what moves in front of it.");
  const empty = el("div", "card empty", el("h2", "", "No cameras yet"), invitation);
  const tilesOf = keyed((camera) => camera.name, makeTile);
  /** @type {Screen[]} */
  let screens = [];
  onCameras(signal, (cameras) => {
    const tiles = tilesOf(cameras);
    cameras.forEach((camera, index) => {
      tiles[index]?.screen.follow(camera);
      tiles[index]?.vitals.follow(camera);
    });
    screens = tiles.map((tile) => tile.screen);
    const elements = tiles.map((tile) => tile.element);
    arrange(grid, elements);
    grid.dataset.count = cameras.length > 6 ? "many" : cameras.length > 4 ? "some" : "few";
    setText(summary, cameras.length ? summarise(cameras) : "");
    empty.hidden = cameras.length > 0;
    overload.hidden = !cameras.some(isDropping);
  });
  keepLive(signal, () => ({ layer: "overlay", screens }));
  const add = button("primary", () => addCamera(session), icon("add"), "Add camera");
  const heading = el("div", "heading", el("div", "", el("h1", "", "Cameras"), summary), add);
  return el("div", "stack", heading, empty, grid, overload);
}
