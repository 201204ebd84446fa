// The dialog that tests, adds and corrects a camera.

import { cameraLink, cameraPath, request } from "./shared/api.js";
import { findCamera } from "./shared/cameras.js";
import { button, el, field, setText, toggle } from "./shared/dom.js";
import { openDialog, toast } from "./shared/notices.js";
import { change, save } from "./shared/saving.js";
import { explain } from "./shared/words.js";

/** @import { Camera, Session } from "./shared/types.js" */

/**
 * @typedef {{ name: string, source: string, username: string, password: string }} Fields
 * @typedef {object} Purpose
 * @property {string} title
 * @property {string} verb
 * @property {string} probePath
 * @property {Camera} [camera] The one to correct.
 * @property {(changed: Partial<Fields>) => Promise<boolean>} store Tells whether it was saved.
 */

const SOURCES = "An rtsp:// or http:// URL, or a webcam on the machine that runs bgsubd, such as /dev/video0.";
/** @type {Partial<HTMLInputElement>} */
const VERBATIM = { autocapitalize: "off", autocomplete: "off", spellcheck: false };

/** @param {Session} session */
export function addCamera(session) {
  /** @param {Partial<Fields>} fields */
  async function store(fields) {
    if (findCamera(fields.name ?? "")) throw new Error("there is a camera with this name already");
    const isSaved = await save(() => request("POST", "cameras", fields));
    if (isSaved) toast(session.has_config_file ? "Camera added" : "Camera added until bgsubd stops");
    return isSaved;
  }
  openForm({ title: "Add a camera", verb: "Add", probePath: "probe", store });
}

/**
 * @param {Camera} camera
 * @param {() => void} onSaved
 */
export function correctCamera(camera, onSaved) {
  /** @param {Partial<Fields>} changed */
  async function store(changed) {
    const { name } = changed;
    // An earlier try may have renamed it, and lost its answer.
    const current = name && !findCamera(camera.name) ? name : camera.name;
    if (!(await change(current, () => changed))) return false;
    if (name) location.replace(cameraLink(name));
    onSaved();
    return true;
  }
  openForm({ title: "Edit camera", verb: "Save", probePath: `${cameraPath(camera.name)}/probe`, camera, store });
}

/** @param {Camera} [camera] */
function makeFields(camera) {
  const placeholder = camera?.has_login ? "Unchanged" : "";
  const name = el("input", { required: true, maxLength: 64, autofocus: !camera, placeholder: "Front door" });
  const source = el("input", { ...VERBATIM, required: true, inputMode: "url", placeholder: "rtsp://192.0.2.10/live" });
  const username = el("input", { ...VERBATIM, placeholder });
  const password = el("input", { type: "password", autocomplete: "new-password", placeholder });
  [name.value, source.value] = [camera?.name ?? "", camera?.source ?? ""];
  const anonymous = toggle("Remove the saved login", false);
  anonymous.label.hidden = !camera?.has_login;
  anonymous.input.onchange = () => {
    username.disabled = password.disabled = anonymous.input.checked;
  };

  /** @returns {Partial<Fields>} */
  const changed = () => ({
    ...(name.value.trim() !== camera?.name && { name: name.value.trim() }),
    ...(source.value.trim() !== camera?.source && { source: source.value.trim() }),
    ...(username.value.trim() && { username: username.value.trim() }),
    ...(password.value && { password: password.value }),
    ...(anonymous.input.checked && { username: "", password: "" }),
  });
  const rows = [
    field("Name", name),
    el("div", "", field("Address", source), el("p", "hint below", SOURCES)),
    el("div", "", el("div", "pair", field("Username", username), field("Password", password)), anonymous.label),
  ];
  return { rows, source, changed };
}

/** @param {Purpose} purpose */
function openForm({ title, verb, probePath, camera, store }) {
  const { rows, source, changed } = makeFields(camera);
  const outcome = el("p", { className: "outcome", role: "status" });
  /** @type {AbortController | null} */
  let testing = null;

  /** Whatever is said ends the test that is running, whose result would no longer be about what the form shows. */
  function tell(text = "", tone = "") {
    testing?.abort();
    testing = null;
    setText(test, "Test connection");
    Object.assign(outcome, { textContent: text, className: `outcome ${tone}` });
  }

  async function probe() {
    tell("Connecting…");
    testing = new AbortController();
    const { signal } = testing;
    setText(test, "Cancel test");
    try {
      /** @type {{ width: number, height: number }} */
      const { width, height } = await request("POST", probePath, { ...changed(), name: undefined }, signal);
      if (!signal.aborted) tell(`It works: the camera sends video of ${width} × ${height}.`, "good");
    } catch (error) {
      if (!signal.aborted) tell(explain(error), "bad");
    }
  }

  const test = button("", () => (testing ? tell() : source.reportValidity() && probe()), "Test connection");
  const submit = el("button", "primary", verb);
  const form = el(
    "form",
    { className: "stack", oninput: () => tell() },
    ...rows,
    outcome,
    el("footer", "", test, submit),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    tell();
    try {
      if (await store(changed())) dialog.close();
    } catch (error) {
      tell(explain(error), "bad");
    }
    submit.ariaDisabled = null;
  };
  const dialog = openDialog("", el("h2", "", title), form);
  dialog.addEventListener("close", () => tell());
}
