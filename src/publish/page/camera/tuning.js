// Sensitivity, model and learning. Each change takes effect and is saved at once.

import { cameraPath, request } from "../shared/api.js";
import { findCamera, onCamera, refreshCameras } from "../shared/cameras.js";
import { button, el, field, panel, setText } from "../shared/dom.js";
import { attempt, toast } from "../shared/notices.js";
import { change } from "../shared/saving.js";
import { sentence } from "../shared/words.js";

/** @import { Camera, Session } from "../shared/types.js" */

/** Each change rewrites the file, so a control must rest this long first. */
const SETTLE_MS = 250;

/**
 * @param {string} name
 * @param {Session} session
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function tuningPanel(name, session, signal, onSaved) {
  const slider = el("input", { type: "range", min: "0", max: "100" });
  const model = el("select", {}, ...session.models.map((each) => new Option(each.name)));
  const [level, about] = [el("output"), el("p", "hint below")];
  const frozen = el("p", "note", "The background stays as it is, so whatever stops in view stays foreground.");
  /** What the user has set and the daemon does not have yet. @type {Partial<Camera>} */
  let unsent = {};
  let isSending = false;
  let timer = 0;

  /** @param {Camera} camera */
  function show(camera) {
    const wanted = { ...camera, ...unsent };
    slider.value = `${wanted.sensitivity}`;
    // Setting it again would move the highlight in its open list.
    if (model.dataset.shown !== wanted.model) model.value = model.dataset.shown = wanted.model;
    setText(level, `${wanted.sensitivity}`);
    setText(about, sentence(session.models.find((each) => each.name === wanted.model)?.about ?? ""));
    setText(freeze, camera.learning_frozen ? "Resume learning" : "Freeze learning");
    frozen.hidden = !camera.learning_frozen;
  }

  function showCurrent() {
    const camera = findCamera(name);
    if (camera) show(camera);
  }

  /** @param {Partial<Camera>} changes */
  function wish(changes) {
    unsent = { ...unsent, ...changes };
    showCurrent();
    clearTimeout(timer);
    timer = setTimeout(flush, SETTLE_MS);
  }

  async function flush() {
    if (isSending) return wish({});
    const sent = unsent;
    isSending = true;
    await attempt(async () => (await change(name, () => sent)) && onSaved());
    isSending = false;
    if (unsent === sent) unsent = {};
    showCurrent();
  }

  /**
   * @param {string} command
   * @param {string} news
   */
  const order = (command, news) =>
    attempt(async () => {
      await request("POST", `${cameraPath(name)}/${command}`);
      await refreshCameras();
      toast(news);
    });

  slider.oninput = () => wish({ sensitivity: slider.valueAsNumber });
  model.onchange = () => wish({ model: model.value });
  const relearn = button("", () => order("relearn", "Learning the background afresh"), "Relearn");
  const freeze = button("", () =>
    findCamera(name)?.learning_frozen ? order("resume", "Learning resumed") : order("freeze", "Learning frozen"),
  );
  onCamera(name, signal, show);
  slider.ariaLabel = "Sensitivity";
  const scale = el("div", "hint spread", el("span", "", "Fewer alarms"), el("span", "", "Fainter, smaller things"));
  return panel(
    "Detection",
    el("div", "field", el("span", "spread", "Sensitivity", level), slider, scale),
    el("div", "", field("Model", model), about),
    el("div", "buttons", relearn, freeze),
    frozen,
  );
}
