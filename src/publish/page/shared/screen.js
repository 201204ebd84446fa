// One camera's picture with its boxes, and the reason when there is none.

import { connection } from "./api.js";
import { isDropping } from "./cameras.js";
import { el, setText, svg } from "./dom.js";
import { STATES, trouble } from "./words.js";

/** @import { Camera, Shot } from "./types.js" */

export class Screen {
  #canvas = el("canvas", { className: "fill", width: 0, role: "img" });
  #outlines = svg("path", {});
  #boxes = svg("svg", { class: "fill boxes", "aria-hidden": "true" }, this.#outlines);
  #why = el("p", { className: "why", hidden: true });
  /** @type {number | undefined} */
  #revision;
  element = el("div", "screen", this.#canvas, this.#boxes, this.#why);
  /**
   * Of the picture that it shows, or null when it needs one whatever the camera's newest is.
   * @type {number | null}
   */
  sequence = null;

  /** @param {string} camera */
  constructor(camera) {
    this.camera = camera;
    this.#canvas.ariaLabel = `Live picture of ${camera}`;
  }

  /**
   * Picture and boxes change in one step, so they are always of the same frame.
   * @param {Shot} shot
   * @param {ImageBitmap} bitmap
   */
  paint(shot, bitmap) {
    const canvas = this.#canvas;
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
    }
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    this.#boxes.setAttribute("viewBox", `0 0 ${shot.width} ${shot.height}`);
    const outlines = shot.boxes.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`);
    this.#outlines.setAttribute("d", outlines.join(""));
    this.sequence = shot.sequence;
  }

  /** @param {Camera} camera */
  follow(camera) {
    this.element.dataset.state = camera.state;
    this.#why.hidden = camera.state === "ready" || connection.state === "lost";
    setText(this.#why, trouble(camera));
    // A new private area must also reach the last picture of a camera that is offline.
    if (camera.revision !== this.#revision) this.sequence = null;
    this.#revision = camera.revision;
  }
}

/** @param {Camera} camera */
function badgeOf({ state, armed, motion, occupied }) {
  if (connection.state === "lost") return { label: "Unknown", tone: "idle" };
  if (state !== "ready") return STATES[state];
  if (!armed) return { label: "Disarmed", tone: "idle" };
  return motion || occupied ? { label: motion ? "Motion" : "Occupied", tone: "motion" } : STATES.ready;
}

/** A camera's state and rate, in a form that fits a tile and a heading. */
export class Vitals {
  badge = el("span");
  rate = el("span", "rate");

  /** @param {Camera} camera */
  follow(camera) {
    const { label, tone } = badgeOf(camera);
    this.badge.className = `badge ${tone}`;
    setText(this.badge, label);
    const parts = [`${camera.fps.toFixed(camera.fps < 10 ? 1 : 0)} fps`, `${camera.dropped.toLocaleString()} dropped`];
    if (camera.learning_frozen) parts.push("learning frozen");
    if (!camera.armed && camera.state !== "ready") parts.push("disarmed");
    setText(this.rate, connection.state === "lost" ? "No answer" : parts.join(" · "));
    this.rate.classList.toggle("warn", isDropping(camera));
  }
}
