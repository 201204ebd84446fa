// The controls under the picture while an area is being drawn.

import { button, el, setText } from "../shared/dom.js";
import { explain } from "../shared/words.js";
import { KINDS } from "./area-model.js";
import { Sketch } from "./sketch.js";

/** @import { Area } from "./area-model.js" */
/** @import { Stage } from "./stage.js" */

const STEPS = {
  polygon: {
    first: "Drag out a rectangle on the picture, or tap its corners one by one.",
    more: "Tap more corners: it takes at least three.",
    adjust: "Drag a corner or the whole shape, or tap to add a corner. Arrow keys move the marked corner.",
    start: "Use a rectangle",
  },
  line: {
    first: "Drag across the whole way that things take, or tap the line's two ends.",
    more: "Tap its other end.",
    adjust: "Drag an end or the whole line. Arrow keys move the marked end.",
    start: "Use an upright line",
  },
};

/**
 * @param {Stage} stage
 * @param {Area} area
 * @param {(area: Area) => Promise<boolean>} store Tells whether it was saved.
 * @returns {Promise<void>} Once it has been saved or given up.
 */
export function editArea(stage, area, store) {
  const [kind, isLine] = [KINDS[area.kind], area.kind === "lines"];
  const words = isLine ? STEPS.line : STEPS.polygon;
  const sketch = new Sketch(area.kind, area.polygon, update);
  const name = el("input", { value: area.name, required: true, maxLength: 64 });
  name.ariaLabel = `Name of the ${kind.noun.toLowerCase()}`;
  const [steps, outcome] = [el("p", "hint"), el("p", { className: "outcome bad", role: "alert" })];
  const add = button("", () => sketch.addCorner());
  const remove = button("", () => sketch.removeCorner(), "Remove corner");
  const [cancel, submit] = [el("button", { type: "reset" }, "Cancel"), el("button", "primary", "Save")];
  const title = kind.isNamed ? name : el("strong", `dotted ${area.kind}`, kind.noun);
  const row = el("div", "row", title, el("div", "buttons", add, remove), el("div", "buttons last", cancel, submit));
  const form = el("form", "stack", row, steps, outcome);

  function update() {
    const corners = sketch.corners.length;
    setText(steps, `${kind.meaning} ${words[corners === 0 ? "first" : sketch.isComplete ? "adjust" : "more"]}`);
    setText(add, sketch.isComplete ? "Add corner" : words.start);
    [add.hidden, remove.hidden] = [isLine && sketch.isComplete, isLine];
    setText(outcome, "");
    remove.disabled = !sketch.hasSelection;
    submit.disabled = !sketch.isComplete;
    if (corners === 0) add.focus({ preventScroll: true });
  }

  stage.surface.append(sketch.element);
  stage.drawer.append(form);
  update();
  stage.element.scrollIntoView({ block: "nearest" });
  (add.hidden ? name : add).focus({ preventScroll: true });
  /** @type {PromiseWithResolvers<void>} */
  const { promise, resolve } = Promise.withResolvers();
  function close() {
    sketch.element.remove();
    form.remove();
    resolve();
  }
  form.onreset = close;
  form.onkeydown = ({ key }) => {
    if (key === "Escape") close();
  };
  sketch.element.onkeydown = (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter") return;
    // Otherwise the key would go on to press whatever gets the focus next.
    event.preventDefault();
    submit.click();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    try {
      if (await store({ kind: area.kind, name: name.value.trim(), polygon: sketch.corners })) close();
    } catch (error) {
      setText(outcome, explain(error));
    }
    submit.ariaDisabled = null;
  };
  return promise;
}
