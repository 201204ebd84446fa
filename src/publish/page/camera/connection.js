// A camera's address and counters, and what can be done when it gives no video.

import { correctCamera } from "../camera-form.js";
import { cameraPath, request } from "../shared/api.js";
import { findCamera, isDropping, onCamera } from "../shared/cameras.js";
import { button, el, panel, setText } from "../shared/dom.js";
import { ask, attempt, toast } from "../shared/notices.js";
import { save } from "../shared/saving.js";

/**
 * @param {string} name
 * @param {() => void} onSaved
 */
function editButton(name, onSaved) {
  function open() {
    const camera = findCamera(name);
    if (camera) correctCamera(camera, onSaved);
  }
  return button("", open, "Edit camera");
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function offlineNote(name, signal, onSaved) {
  async function retry() {
    await request("POST", `${cameraPath(name)}/retry`);
    toast("Trying again");
  }
  const actions = el(
    "div",
    "actions",
    editButton(name, onSaved),
    button("", () => attempt(retry), "Try now"),
  );
  const note = el(
    "div",
    "note bad spread",
    "This camera is offline. Correcting it keeps its areas and history.",
    actions,
  );
  onCamera(name, signal, (camera) => {
    note.hidden = camera.problem === null || !["offline", "connecting"].includes(camera.state);
  });
  return note;
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function connectionPanel(name, signal, onSaved) {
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
    const consequence = "Its settings and areas are deleted. Its past visits and events stay in the history.";
    if (!(await ask(`Remove ${name}?`, consequence, "Remove", "danger"))) return;
    if (!(await save(() => request("DELETE", cameraPath(name))))) return;
    location.hash = "#/";
    toast("Camera removed");
  }
  const removal = button("risky", () => attempt(remove), "Remove camera");
  return panel("Camera", facts, overload, el("div", "buttons bottom", editButton(name, onSaved), removal));
}
