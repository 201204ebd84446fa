// A polygon or a line that is being drawn or changed, by mouse, touch or keyboard.

import { arrange, el, place, svg, unitDrawing } from "../shared/dom.js";
import { centre, distance, edges, nearestEdge, rectangle, shifted, tidy } from "./geometry.js";

/** @import { Point, Polygon } from "../shared/types.js" */

/** A pointer that moves less than this has tapped. */
const DRAG_PIXELS = 5;
/** Nobody can hit the very edge, and a sliver left beside a private area would show. */
const SNAP_PIXELS = 8;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Sketch {
  #outline = svg("polygon", {});
  #layer = el("div");
  /** @type {HTMLButtonElement[]} */
  #handles = [];
  /** Until a corner is moved, the taps on a new polygon go round it in order. */
  #isTracing;
  #isLine;
  #onChange;
  /** The index of the corner that was last touched. */
  #selected = -1;
  element = el("div", "fill sketch", unitDrawing(this.#outline), this.#layer);

  /**
   * @param {string} kind
   * @param {Polygon} corners
   * @param {() => void} onChange
   */
  constructor(kind, corners, onChange) {
    this.corners = corners;
    this.#isTracing = corners.length === 0;
    this.#isLine = kind === "lines";
    this.#onChange = onChange;
    this.element.classList.add(kind);
    this.#outline.classList.add("area", kind);
    this.element.onpointerdown = (event) => this.#press(event);
    this.#draw();
  }

  get hasSelection() {
    return this.#selected >= 0;
  }

  get isComplete() {
    return this.corners.length >= (this.#isLine ? 2 : 3);
  }

  /** Starts with a rectangle or an upright line, and after that halves the edge that follows the selected corner. */
  addCorner() {
    const edge = edges(this.corners).at(this.#selected);
    if (this.#isLine) {
      if (!this.isComplete)
        this.#set(
          [
            [0.5, 0.2],
            [0.5, 0.8],
          ],
          0,
        );
    } else if (edge && this.isComplete) {
      this.#insert(this.hasSelection ? this.#selected + 1 : this.corners.length, tidy(centre(edge)));
    } else {
      this.#isTracing = false;
      this.#set(rectangle([0.3, 0.3], [0.7, 0.7]), 0);
    }
  }

  removeCorner() {
    const rest = this.corners.filter((_, index) => index !== this.#selected);
    this.#set(rest, Math.min(Math.max(this.#selected - 1, 0), rest.length - 1));
  }

  /**
   * @param {number} index
   * @param {Point} corner
   */
  #insert(index, corner) {
    this.#set(this.corners.toSpliced(index, 0, corner), index);
  }

  /** @param {Point} point */
  #moveNearestCorner(point) {
    const distances = this.corners.map((corner) => distance(corner, point));
    const nearest = distances.indexOf(Math.min(...distances));
    this.#set(this.corners.with(nearest, point), nearest);
  }

  /**
   * @param {Polygon} corners
   * @param {number} selected
   */
  #set(corners, selected) {
    [this.corners, this.#selected] = [corners, selected];
    this.#draw();
    this.#handles[selected]?.focus({ preventScroll: true });
    this.#onChange();
  }

  #draw() {
    this.#outline.setAttribute("points", this.corners.join(" "));
    this.#handles = this.corners.map((corner, index) => {
      const handle = place(this.#handles[index] ?? this.#makeHandle(index), corner);
      handle.classList.toggle("selected", index === this.#selected);
      handle.ariaLabel = `${this.#isLine ? "End" : "Corner"} ${index + 1}, ${Math.round(100 * corner[0])} % across, ${Math.round(100 * corner[1])} % down`;
      return handle;
    });
    arrange(this.#layer, this.#handles);
  }

  /** @param {number} index */
  #makeHandle(index) {
    const handle = el("button", { type: "button", className: "handle" });
    handle.onfocus = () => this.#selected !== index && this.#set(this.corners, index);
    handle.onkeydown = (event) => {
      const [arrow, corner] = [ARROWS[event.key], this.corners[index]];
      const step = event.shiftKey ? 0.05 : 0.005;
      if (arrow && corner) {
        this.#set(this.corners.with(index, tidy([corner[0] + step * arrow[0], corner[1] + step * arrow[1]])), index);
      } else if (event.key === "Delete" || event.key === "Backspace") {
        this.removeCorner();
      } else if (event.key === "Insert" || event.key === "+") {
        this.addCorner();
      } else {
        return;
      }
      event.preventDefault();
    };
    return handle;
  }

  /**
   * @param {number} clientX
   * @param {number} clientY
   * @returns {Point}
   */
  #pointAt(clientX, clientY) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    /** @type {(pixels: number, size: number) => number} */
    const fraction = (pixels, size) => (pixels < SNAP_PIXELS ? 0 : pixels > size - SNAP_PIXELS ? 1 : pixels / size);
    return tidy([fraction(clientX - left, width), fraction(clientY - top, height)]);
  }

  /** @param {PointerEvent} down */
  #press(down) {
    if (!down.isPrimary || down.button !== 0) return;
    down.preventDefault();
    const [before, start] = [this.corners, this.#pointAt(down.clientX, down.clientY)];
    const held = this.#handles.indexOf(/** @type {HTMLButtonElement} */ (down.target));
    const { left, top, width, height } = this.element.getBoundingClientRect();
    let isDrag = false;
    this.element.setPointerCapture(down.pointerId);
    this.element.onpointermove = ({ pointerId, clientX, clientY }) => {
      if (pointerId !== down.pointerId) return;
      const [right, lower, corner] = [clientX - down.clientX, clientY - down.clientY, before[held]];
      isDrag ||= Math.hypot(right, lower) > DRAG_PIXELS;
      if (!isDrag) return;
      if (corner) {
        // The corner keeps its distance from the finger, which would otherwise hide it.
        const moved = this.#pointAt(left + corner[0] * width + right, top + corner[1] * height + lower);
        this.#set(before.with(held, moved), held);
      } else if (before.length === 0) {
        const end = this.#pointAt(clientX, clientY);
        this.#set(this.#isLine ? [start, end] : rectangle(start, end), -1);
      } else if (down.target === this.#outline) {
        this.#set(shifted(before, [right / width, lower / height]), this.#selected);
      }
    };
    this.element.onpointerup = this.element.onpointercancel = ({ pointerId, type }) => {
      if (pointerId !== down.pointerId) return;
      this.element.onpointermove = this.element.onpointerup = this.element.onpointercancel = null;
      this.#isTracing &&= !isDrag || !this.isComplete;
      if (isDrag || type === "pointercancel") return;
      if (held >= 0) this.#set(before, held);
      else if (this.#isLine && this.isComplete) this.#moveNearestCorner(start);
      else this.#insert(this.#isTracing ? before.length : nearestEdge(before, start) + 1, start);
    };
  }
}
