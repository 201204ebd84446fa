// When a camera's visits end, and whether they are filmed.

import { onCamera } from "../shared/cameras.js";
import { el, panel, toggle } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { change } from "../shared/saving.js";

/** @import { Camera } from "../shared/types.js" */

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function visitsPanel(name, signal, onSaved) {
  const clips = toggle("Keep a clip of each visit", false);
  const gap = el("input", { type: "number", min: "0", max: "3600", step: "any", required: true });
  let unanswered = 0;

  /** @param {Partial<Camera>} changes */
  async function store(changes) {
    unanswered += 1;
    await attempt(async () => (await change(name, () => changes)) && onSaved());
    unanswered -= 1;
  }

  clips.input.onchange = () => store({ clips: clips.input.checked });
  gap.onchange = () => gap.reportValidity() && store({ visit_gap_seconds: gap.valueAsNumber });
  onCamera(name, signal, (camera) => {
    if (unanswered) return;
    clips.input.checked = camera.clips;
    if (document.activeElement !== gap) gap.value = `${camera.visit_gap_seconds}`;
  });
  const gapField = el("label", "beside", "Seconds of absence that end a visit", gap);
  return panel("Visits", el("div", "", clips.label, gapField));
}
