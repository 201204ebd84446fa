// The buttons that arm and disarm.

import { cameraPath, request } from "./api.js";
import { onCameras, refreshCameras } from "./cameras.js";
import { button, el, icon } from "./dom.js";
import { attempt, toast } from "./notices.js";

export const DISARMED = "No visit, snapshot or clip is recorded, and no hook is called.";

/**
 * Shows whichever of the two would change something, so both while only some cameras are armed.
 * @param {AbortSignal} signal
 * @param {string} [name] Without one, they are for all cameras.
 */
export function armingButtons(signal, name) {
  /**
   * @param {"arm" | "disarm"} command
   * @param {string} label
   * @param {string} news
   */
  function make(command, label, news) {
    async function order() {
      await request("POST", name === undefined ? command : `${cameraPath(name)}/${command}`);
      await refreshCameras();
      (command === "arm" ? disarm : arm).focus();
      toast(news);
    }
    return button("", () => attempt(order), icon(command), name === undefined ? `${label} all` : label);
  }
  const [arm, disarm] = [make("arm", "Arm", "Armed"), make("disarm", "Disarm", "Disarmed")];
  onCameras(signal, (all) => {
    const cameras = all.filter((camera) => name === undefined || camera.name === name);
    arm.hidden = cameras.every(({ armed }) => armed);
    disarm.hidden = cameras.every(({ armed }) => !armed);
  });
  return el("div", "actions", arm, disarm);
}
