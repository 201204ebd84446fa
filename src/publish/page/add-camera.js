// The dialog that tests and adds a camera.

import { request } from "./shared/api.js";
import { findCamera } from "./shared/cameras.js";
import { button, el, field } from "./shared/dom.js";
import { openDialog, toast } from "./shared/notices.js";
import { save } from "./shared/saving.js";
import { explain } from "./shared/words.js";

/** @import { Session } from "./shared/types.js" */

const SOURCES = "An rtsp:// or http:// URL, or a webcam on the machine that runs bgsubd, such as /dev/video0.";

/** @param {Session} session */
export function addCamera(session) {
  /** @type {Partial<HTMLInputElement>} */
  const verbatim = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
  const name = el("input", { required: true, maxLength: 64, autofocus: true, placeholder: "Front door" });
  const source = el("input", {
    ...verbatim,
    required: true,
    inputMode: "url",
    placeholder: "rtsp://192.0.2.10/stream",
  });
  const username = el("input", verbatim);
  const password = el("input", { type: "password", autocomplete: "new-password" });
  const outcome = el("p", { className: "outcome", role: "status" });
  const camera = () => ({
    name: name.value.trim(),
    source: source.value.trim(),
    username: username.value.trim(),
    password: password.value,
  });

  /**
   * @param {string} text
   * @param {string} tone
   */
  const tell = (text, tone = "") => Object.assign(outcome, { textContent: text, className: `outcome ${tone}` });

  /**
   * @param {HTMLButtonElement} pressed
   * @param {() => Promise<unknown>} action
   */
  async function run(pressed, action) {
    if (pressed.ariaDisabled) return;
    pressed.ariaDisabled = "true";
    await action().catch((error) => tell(explain(error), "bad"));
    pressed.ariaDisabled = null;
  }

  async function probe() {
    tell("Connecting…");
    /** @type {{ width: number, height: number }} */
    const { width, height } = await request("POST", "probe", camera());
    tell(`It works: the camera sends video of ${width} × ${height}.`, "good");
  }

  async function add() {
    if (findCamera(camera().name)) return tell("There is a camera with this name already.", "bad");
    if (!(await save(() => request("POST", "cameras", camera())))) return;
    dialog.close();
    toast(session.has_config_file ? "Camera added" : "Camera added until bgsubd stops");
  }

  const test = button("", () => source.reportValidity() && run(test, probe), "Test connection");
  const submit = el("button", "primary", "Add");
  const form = el(
    "form",
    { className: "stack", oninput: () => tell("") },
    field("Name", name),
    el("div", "", field("Address", source), el("p", "hint below", SOURCES)),
    el("div", "pair", field("Username", username), field("Password", password)),
    outcome,
    el("footer", "", test, submit),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    run(submit, add);
  };
  const dialog = openDialog("", el("h2", "", "Add a camera"), form);
}
