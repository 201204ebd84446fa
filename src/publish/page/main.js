// Signs in, and shows the view that the address names.

import { cameraView } from "./camera/view.js";
import { gridView } from "./grid.js";
import { historyView } from "./history/view.js";
import { connection, request, signIn } from "./shared/api.js";
import { followCameras, refreshCameras } from "./shared/cameras.js";
import { byId } from "./shared/dom.js";
import { attempt } from "./shared/notices.js";
import { arrive } from "./shared/place.js";
import { pause } from "./shared/timing.js";
import { signInView } from "./sign-in.js";

/** @import { Session } from "./shared/types.js" */

/** @type {Session | null} */
let session = null;
let shown = new AbortController();

/** @param {(signal: AbortSignal) => HTMLElement} view Its work ends when the signal fires. */
function show(view) {
  const { scroll } = arrive();
  shown.abort();
  shown = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("nav").hidden = !session;
  byId("view").replaceChildren(view(shown.signal));
  (byId("view").querySelector("input[autofocus]") ? byId("token") : byId("view")).focus({ preventScroll: true });
  scrollTo(0, scroll);
}

/** @param {Session} session */
function route(session) {
  const [path, query] = location.hash.slice(1).split("?");
  const options = new URLSearchParams(query);
  const camera = path === "/camera" ? options.get("name") : null;
  byId("to-history").ariaCurrent = path === "/history" ? "page" : null;
  byId("to-cameras").ariaCurrent = path === "/history" ? null : "page";
  document.title = `${camera ?? (path === "/history" ? "History" : "Cameras")} · bgsubd`;
  show((signal) => {
    followCameras(signal);
    if (path === "/history") return historyView(options, signal);
    return camera === null ? gridView(session, signal) : cameraView(camera, session, signal);
  });
}

/** @param {string} [complaint] */
function askForToken(complaint) {
  session = null;
  document.title = "Sign in · bgsubd";
  show(() => signInView(enter, complaint));
}

async function enter() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  // The token must not stay in the address, which people share and bookmark.
  if (token !== null) history.replaceState(null, "", "#/");
  for (;;) {
    try {
      if (token !== null && !(await signIn(token))) return askForToken("The token in this link is no longer valid.");
      /** @type {Session} */
      const opened = await request("GET", "session");
      await refreshCameras();
      session = opened;
      return route(opened);
    } catch {
      if (connection.state === "refused") return askForToken();
      await pause(1000);
    }
  }
}

connection.onChange = (state) => {
  byId("lost").hidden = state !== "lost";
  document.body.classList.toggle("lost", state === "lost");
  if (state === "refused" && session) askForToken("This session has ended. Sign in again.");
};
addEventListener("hashchange", () => (session && !location.hash.startsWith("#token=") ? route(session) : enter()));
byId("sign-out").onclick = () =>
  attempt(async () => {
    await request("DELETE", "session");
    askForToken();
  });
enter();
