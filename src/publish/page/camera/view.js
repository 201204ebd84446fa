// One camera: its picture, what it has seen lately, and its settings.

import { cameraPath, request } from "../shared/api.js";
import { findCamera, isDropping, onCamera, onCameras } from "../shared/cameras.js";
import { arrange, button, el, keyed, panel, setText } from "../shared/dom.js";
import { eventCard, NOTABLE, search } from "../shared/events.js";
import { ask, attempt, toast } from "../shared/notices.js";
import { save } from "../shared/saving.js";
import { Vitals } from "../shared/screen.js";
import { repeat } from "../shared/timing.js";
import { clockOf, dayOf } from "../shared/words.js";
import { areasPanel } from "./areas.js";
import { Plot } from "./plot.js";
import { Stage } from "./stage.js";
import { tuningPanel } from "./tuning.js";

/** @import { Activity, Entry, Session } from "../shared/types.js" */

const INTERVAL_MS = 1000;
const EVENTS_PLOTTED = 300;
const EVENTS_LISTED = 5;
const UNSAVED = "bgsubd was started without a configuration file, so changes last until it stops.";

/**
 * @param {string} name
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function cameraView(name, session, signal) {
  const done = () => toast(session.has_config_file ? "Saved" : "Applied");
  const [vitals, stage, plot, recent] = [new Vitals(), new Stage(name, signal), new Plot(), el("div", "recent")];
  const historyLink = el("a", { href: `#/history?${new URLSearchParams({ camera: name })}` }, "Show all");
  const columns = el(
    "div",
    "columns",
    el("div", "stack", stage.element, panel("Foreground", plot.element)),
    el(
      "div",
      "stack",
      el("p", "note", session.has_config_file ? "" : UNSAVED),
      tuningPanel(name, session, signal, done),
      areasPanel(name, stage, signal, done),
    ),
    panel(el("span", "spread", "Recent events", historyLink), recent),
    factsPanel(name, signal),
  );
  const gone = el("p", "card empty", "There is no camera with this name. ", el("a", { href: "#/" }, "See all cameras"));
  const status = el("div", "vitals", vitals.badge, vitals.rate);
  onCamera(name, signal, (camera) => vitals.follow(camera));
  onCameras(signal, () => {
    gone.hidden = findCamera(name) !== undefined;
    columns.hidden = status.hidden = !gone.hidden;
  });

  /** @type {Entry[]} */
  let entries = [];
  /** @type {(entries: Entry[]) => HTMLElement[]} */
  const cardsOf = keyed(
    (entry) => entry.id,
    (entry) => eventCard(entry, `${dayOf(entry)}, ${clockOf(entry)}`, () => entries),
  );
  const none = el("p", "hint", "Nothing has been recorded yet.");
  repeat(signal, async () => {
    if (!findCamera(name)) return INTERVAL_MS;
    /** @type {Activity} */
    const activity = await request("GET", `${cameraPath(name)}/activity`);
    stage.showHeat(activity);
    // The plot is of use even when the history cannot be read, and the history's own view says why.
    entries = await withNewer(name, entries).catch(() => entries);
    plot.draw(activity.share, entries);
    arrange(recent, entries.length ? cardsOf(entries.slice(0, EVENTS_LISTED)) : [none]);
    return INTERVAL_MS;
  });
  return el("div", "stack", el("div", "heading titled", el("h1", "", name), status), gone, columns);
}

/**
 * @param {string} camera
 * @param {Entry[]} known
 */
async function withNewer(camera, known) {
  const filter = { camera, type: NOTABLE, limit: `${EVENTS_PLOTTED}`, after: `${known[0]?.id ?? 0}` };
  return [...(await search(filter)), ...known].slice(0, EVENTS_PLOTTED);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
function factsPanel(name, signal) {
  const labels = ["Source", "Picture", "Analysed", "Dropped", "Damaged", "Reconnects"];
  const values = labels.map(() => el("dd"));
  const facts = el("dl", "", ...values.flatMap((value, index) => [el("dt", "", labels[index] ?? ""), value]));
  const overload = el("p", "note warn", "This machine cannot keep up. Set max_height or max_fps for this camera.");
  onCamera(name, signal, (camera) => {
    const counts = [camera.frames, camera.dropped, camera.damaged, camera.reconnects];
    const size = camera.width ? `${camera.width} × ${camera.height}` : "none yet";
    const texts = [camera.source, size, ...counts.map((number) => number.toLocaleString())];
    values.forEach((value, index) => {
      setText(value, texts[index] ?? "");
    });
    overload.hidden = !isDropping(camera);
  });
  async function remove() {
    const consequence = "Its settings and areas are deleted. Its past events stay in the history.";
    if (!(await ask(`Remove ${name}?`, consequence, "Remove", "danger"))) return;
    if (!(await save(() => request("DELETE", cameraPath(name))))) return;
    location.hash = "#/";
    toast("Camera removed");
  }
  const removal = button("risky", () => attempt(remove), "Remove camera");
  return panel("Camera", facts, overload, removal);
}
