// The large picture, with the choice of what it shows.

import { onCamera } from "../shared/cameras.js";
import { el, segments, setText, toggle } from "../shared/dom.js";
import { keepLive } from "../shared/live.js";
import { Screen } from "../shared/screen.js";

/** @import { Activity, Layer } from "../shared/types.js" */

const LABELS = { frame: "Picture", overlay: "Overlay", mask: "Mask", background: "Background" };
const MEANINGS = {
  frame: "What the camera sees.",
  overlay: "Foreground is tinted pink.",
  mask: "Foreground is white, as other programs get it.",
  background: "The empty scene, as it has been learned.",
};
const HEAT = " The heat map is yellow where there was most motion in the last hours.";

export class Stage {
  #heat = el("canvas", "fill heat");
  #meaning = el("p", "hint meaning");
  /** @type {Layer} */
  #layer = "overlay";
  /** Lies exactly over the picture. */
  surface = el("div", "fill");
  /** Below the picture, for the controls of an area that is being drawn. */
  drawer = el("div", "drawer");

  /**
   * @param {string} name
   * @param {AbortSignal} signal
   */
  constructor(name, signal) {
    const screen = new Screen(name);
    screen.element.append(this.#heat, this.surface);
    const layers = segments("What to show", LABELS, this.#layer, (layer) => {
      [this.#layer, screen.sequence] = [layer, null];
    });
    const [boxes, areas, heat] = [toggle("Boxes", true), toggle("Areas", true), toggle("Heat map", false)];
    const toolbar = el("div", "toolbar", layers, el("div", "toggles", boxes.label, areas.label, heat.label));
    const backdrop = el("div", "backdrop", screen.element);
    this.element = el("section", "card stage", toolbar, backdrop, this.drawer, this.#meaning);

    toolbar.onchange = () => this.#update(boxes.input.checked, areas.input.checked, heat.input.checked);
    toolbar.dispatchEvent(new Event("change"));
    onCamera(name, signal, (camera) => {
      screen.follow(camera);
      if (camera.width) screen.element.style.setProperty("--ratio", `${camera.width / camera.height}`);
    });
    keepLive(signal, () => ({ layer: this.#layer, screens: [screen] }));
  }

  /**
   * @param {boolean} boxes
   * @param {boolean} areas
   * @param {boolean} heat
   */
  #update(boxes, areas, heat) {
    this.element.classList.toggle("no-boxes", !boxes || this.#layer === "background");
    this.element.classList.toggle("no-areas", !areas);
    this.#heat.hidden = !heat;
    setText(this.#meaning, `${MEANINGS[this.#layer]}${heat ? HEAT : ""}`);
  }

  /** @param {Activity} activity */
  showHeat({ heat, heat_columns: columns }) {
    const image = new ImageData(columns, heat.length / columns);
    // With less than a second to go by, one passing speck would glow like a road.
    const hottest = Math.max(1, ...heat);
    heat.forEach((seconds, cell) => {
      image.data.set(glow(Math.sqrt(seconds / hottest)), 4 * cell);
    });
    [this.#heat.width, this.#heat.height] = [image.width, image.height];
    this.#heat.getContext("2d")?.putImageData(image, 0, 0);
  }
}

/**
 * From a dark veil through violet and red to yellow, in RGBA.
 * @param {number} level From 0 to 1.
 */
function glow(level) {
  return [10 + 520 * level, 10 + 225 * level ** 2.5, 40 + 520 * level * (1 - level) ** 2, 120 + 105 * Math.sqrt(level)];
}
