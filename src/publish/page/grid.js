// All cameras, live.

import { addCamera } from "./camera-form.js";
import { cameraLink, connection } from "./shared/api.js";
import { armingButtons, DISARMED } from "./shared/arming.js";
import { isDropping, onCameras } from "./shared/cameras.js";
import { arrange, button, el, icon, keyed, setText } from "./shared/dom.js";
import { keepLive } from "./shared/live.js";
import { Screen, Vitals } from "./shared/screen.js";
import { troubleNotes } from "./shared/troubles.js";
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
  if (connection.state === "lost") return "Nothing is known about them while bgsubd does not answer";
  const troubled = cameras.filter(({ state }) => !["ready", "learning", "connecting"].includes(state)).length;
  const watching = cameras.filter(({ state, armed }) => armed && state === "ready").length;
  const disarmed = cameras.filter(({ armed }) => !armed).length;
  const parts = [`${watching} of ${count(cameras.length, "camera")} watching`];
  if (disarmed) parts.push(`${disarmed} disarmed`);
  if (troubled) parts.push(`${troubled} in trouble`);
  return parts.join(" · ");
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function gridView(session, signal) {
  const [grid, summary, overload] = [el("div", "grid"), el("p", "hint"), el("p", "note warn", OVERLOAD)];
  const invitation = el("p", "hint", "Add a network camera or a webcam to see what moves in front of it.");
  const empty = el("div", "card empty", el("h2", "", "No cameras yet"), invitation);
  const disarmed = el("p", "note idle", `All cameras are disarmed. ${DISARMED}`);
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
    disarmed.hidden = cameras.length === 0 || cameras.some(({ armed }) => armed);
    overload.hidden = !cameras.some(isDropping);
  });
  keepLive(signal, () => ({ layer: "overlay", screens }));
  const add = button("primary", () => addCamera(session), icon("add"), "Add camera");
  const actions = el("div", "actions", armingButtons(signal), add);
  const heading = el("div", "heading", el("div", "", el("h1", "", "Cameras"), summary), actions);
  return el("div", "stack", heading, disarmed, troubleNotes(signal), empty, grid, overload);
}
