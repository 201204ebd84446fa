// One camera: its picture, what it has seen lately, and its settings.

import { cameraPath, request } from "../shared/api.js";
import { armingButtons, DISARMED } from "../shared/arming.js";
import { findCamera, onCamera, onCameras } from "../shared/cameras.js";
import { arrange, el, keyed, panel } from "../shared/dom.js";
import { eventCard, NOTABLE, search } from "../shared/events.js";
import { toast } from "../shared/notices.js";
import { Vitals } from "../shared/screen.js";
import { repeat } from "../shared/timing.js";
import { clockOf, dayOf } from "../shared/words.js";
import { areasPanel } from "./areas.js";
import { connectionPanel, offlineNote } from "./connection.js";
import { Plot } from "./plot.js";
import { Stage } from "./stage.js";
import { tuningPanel } from "./tuning.js";
import { visitsPanel } from "./visit-settings.js";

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
  /** @type {(show: string, text: string) => HTMLElement} */
  const link = (show, text) => el("a", { href: `#/history?${new URLSearchParams({ show, camera: name })}` }, text);
  const historyLinks = el("span", "", link("visits", "Visits"), link("events", "All events"));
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
      visitsPanel(name, signal, done),
    ),
    panel(el("span", "spread", "Recent events", historyLinks), recent),
    connectionPanel(name, signal, done),
  );
  const gone = el("p", "card empty", "There is no camera with this name. ", el("a", { href: "#/" }, "See all cameras"));
  const status = el("div", "vitals", vitals.badge, vitals.rate);
  const disarmed = el("p", "note idle", `This camera is disarmed. ${DISARMED}`);
  const body = el("div", "stack", disarmed, offlineNote(name, signal, done), columns);
  onCamera(name, signal, (camera) => {
    vitals.follow(camera);
    disarmed.hidden = camera.armed;
  });
  onCameras(signal, () => {
    gone.hidden = findCamera(name) !== undefined;
    body.hidden = status.hidden = !gone.hidden;
  });

  /** @type {Entry[]} */
  let entries = [];
  /** @type {(entries: Entry[]) => HTMLElement[]} */
  const cardsOf = keyed(
    (entry) => entry.id,
    (entry) => eventCard(entry, `${dayOf(entry.wall_time)}, ${clockOf(entry.wall_time)}`, () => entries),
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
  const heading = el("div", "heading titled", el("h1", "", name), status, armingButtons(signal, name));
  return el("div", "stack", heading, gone, body);
}

/**
 * @param {string} camera
 * @param {Entry[]} known
 */
async function withNewer(camera, known) {
  const filter = { camera, type: NOTABLE, limit: `${EVENTS_PLOTTED}`, after: `${known[0]?.id ?? 0}` };
  return [...(await search(filter)), ...known].slice(0, EVENTS_PLOTTED);
}
