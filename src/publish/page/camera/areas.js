// A camera's areas: their list, and their outlines on the picture.

import { findCamera, onCamera } from "../shared/cameras.js";
import { arrange, button, el, icon, iconButton, keyed, panel, place, svg, unitDrawing } from "../shared/dom.js";
import { ask, attempt } from "../shared/notices.js";
import { retune } from "../shared/saving.js";
import { editArea } from "./area-form.js";
import { areasOf, KINDS, replacing } from "./area-model.js";
import { centre } from "./geometry.js";

/** @import { Area, Kind } from "./area-model.js" */
/** @import { Stage } from "./stage.js" */

/** @type {Record<Kind, string>} */
const AFTER_DELETING = {
  zones: "It raises no more events. Its past events stay in the history.",
  ignore: "Motion there will be reported again.",
  privacy: "What is there will show in pictures again.",
};

/**
 * @param {string} name
 * @param {Stage} stage
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function areasPanel(name, stage, signal, onSaved) {
  const [list, outlines, adders] = [el("ul", "areas"), el("div", "fill outlines"), el("div", "buttons")];
  const none = el("p", "hint", "Draw a zone to get events for one part of the picture, or keep a part out of it all.");
  const controls = el("fieldset", "stack", list, none, adders);
  /** @type {Area | null} */
  let inHand = null;

  /**
   * @param {Kind} kind
   * @param {Area | null} old
   * @param {Area | null} next
   */
  async function store(kind, old, next) {
    const isSaved = await retune(name, (camera) => replacing(camera, kind, old, next));
    if (isSaved) onSaved();
    return isSaved;
  }

  /**
   * @param {Area} area
   * @param {Area | null} old
   */
  async function edit(area, old) {
    const opener = document.activeElement;
    [inHand, controls.disabled] = [old, true];
    update();
    await editArea(stage, area, (next) => store(area.kind, old, next));
    [inHand, controls.disabled] = [null, false];
    update();
    (opener instanceof HTMLElement && opener.isConnected ? opener : adders.querySelector("button"))?.focus({
      preventScroll: true,
    });
  }

  /** @param {Area} area */
  async function remove(area) {
    if (await ask(`Delete ${area.name}?`, AFTER_DELETING[area.kind], "Delete", "danger")) {
      await store(area.kind, area, null);
    }
  }

  /** @type {(areas: Area[]) => { area: Area, row: HTMLElement, outline: HTMLElement }[]} */
  const partsOf = keyed(JSON.stringify, (/** @type {Area} */ area) => {
    const open = button("quiet", () => edit(area, area), el("span", `dotted ${area.kind}`, area.name));
    open.append(el("span", "hint", "Edit"));
    const bin = iconButton("bin", `Delete ${area.name}`, () => attempt(() => remove(area)));
    const shape = unitDrawing(svg("polygon", { class: `area ${area.kind}`, points: area.polygon.join(" ") }));
    const tag = place(
      el("span", "tag", area.kind === "zones" ? area.name : KINDS[area.kind].short),
      centre(area.polygon),
    );
    return { area, row: el("li", "", open, bin), outline: el("div", "fill", shape, tag) };
  });

  function update() {
    const camera = findCamera(name);
    const parts = partsOf(camera ? areasOf(camera) : []);
    for (const { area, outline } of parts) {
      outline.classList.toggle("active", area.kind === "zones" && !!camera?.zones_in_motion.includes(area.name));
    }
    const rows = parts.map(({ row }) => row);
    const drawn = parts.filter(({ area }) => area !== inHand).map(({ outline }) => outline);
    arrange(list, rows);
    arrange(outlines, drawn);
    none.hidden = parts.length > 0;
  }

  function freeZoneName() {
    const taken = findCamera(name)?.zones.map((zone) => zone.name) ?? [];
    let number = taken.length + 1;
    while (taken.includes(`Zone ${number}`)) number += 1;
    return `Zone ${number}`;
  }

  for (const kind of /** @type {Kind[]} */ (Object.keys(KINDS))) {
    const add = () => edit({ kind, name: freeZoneName(), polygon: [] }, null);
    adders.append(Object.assign(button("", add, icon("add"), KINDS[kind].short), { title: KINDS[kind].meaning }));
  }
  stage.surface.append(outlines);
  onCamera(name, signal, update);
  return panel("Areas", controls);
}
