// A camera's areas: their list, and their outlines on the picture.

import { ApiError } from "../shared/api.js";
import { findCamera, onCamera } from "../shared/cameras.js";
import {
  arrange,
  button,
  el,
  icon,
  iconButton,
  keyed,
  panel,
  place,
  setText,
  svg,
  unitDrawing,
} from "../shared/dom.js";
import { ask, attempt } from "../shared/notices.js";
import { change } from "../shared/saving.js";
import { ARROWS } from "../shared/words.js";
import { editArea } from "./area-form.js";
import { areasOf, Clash, KINDS, withArea, withoutArea } from "./area-model.js";
import { centre } from "./geometry.js";

/** @import { Area, Kind } from "./area-model.js" */
/** @import { Camera, Direction } from "../shared/types.js" */
/** @import { Stage } from "./stage.js" */

/** @type {Record<Kind, string>} */
const AFTER_DELETING = {
  zones: "It raises no more events. Its past events stay in the history.",
  lines: "Nothing is counted there any more. Its past crossings stay in the history.",
  ignore: "Motion there will be reported again.",
  privacy: "What is there will show in new pictures and clips.",
};

/**
 * The crossings of a line in each of its directions.
 * @param {Camera} camera
 * @param {Area} area
 */
function tallyOf(camera, { kind, name }) {
  const counts = (kind === "lines" && camera.line_counts[name]) || {};
  const ways = /** @type {Direction[]} */ (Object.keys(ARROWS)).filter((way) => way in counts);
  return ways.map((way) => `${ARROWS[way]} ${counts[way]?.toLocaleString()}`).join(" · ");
}

/** @param {Area} old */
function mayOverrule(old) {
  const consequence = KINDS[old.kind].isNamed
    ? "Saving puts yours in the place of theirs."
    : "Saving adds yours, and theirs stays until you delete it.";
  return ask(`Somebody else changed ${old.name} meanwhile`, consequence, "Save mine", "primary");
}

/**
 * @param {string} name
 * @param {Stage} stage
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function areasPanel(name, stage, signal, onSaved) {
  const [list, outlines, adders] = [el("ul", "areas"), el("div", "fill outlines"), el("div", "buttons adders")];
  const none = el(
    "p",
    "hint",
    "Draw a zone for events in one part of the picture, a line to count what passes, or keep a part out of it all.",
  );
  const controls = el("fieldset", "stack", list, none, adders);
  /** @type {Area | null} */
  let inHand = null;

  /**
   * @param {Area} next
   * @param {Parameters<typeof withArea>[2]} history
   * @returns {Promise<boolean>}
   */
  async function store(next, history) {
    try {
      const isSaved = await change(name, (camera) => withArea(camera, next, history));
      if (isSaved) onSaved();
      return isSaved;
    } catch (error) {
      if (error instanceof ApiError && error.status === 0) history.unanswered.push(next);
      if (!(error instanceof Clash && history.old)) throw error;
      return (await mayOverrule(history.old)) && store(next, { ...history, overrules: true });
    }
  }

  /**
   * @param {Area} area
   * @param {Area | null} old
   */
  async function edit(area, old) {
    const opener = document.activeElement;
    [inHand, controls.disabled] = [old, true];
    update();
    const history = { old, unanswered: [], overrules: false };
    await editArea(stage, area, (next) => store(next, history));
    [inHand, controls.disabled] = [null, false];
    update();
    (opener instanceof HTMLElement && opener.isConnected ? opener : adders.querySelector("button"))?.focus({
      preventScroll: true,
    });
  }

  /** @param {Area} area */
  async function remove(area) {
    if (await ask(`Delete ${area.name}?`, AFTER_DELETING[area.kind], "Delete", "danger")) {
      if (await change(name, (camera) => withoutArea(camera, area))) onSaved();
    }
  }

  /** @type {(areas: Area[]) => { area: Area, row: HTMLElement, outline: HTMLElement, tallies: HTMLElement[] }[]} */
  const partsOf = keyed(JSON.stringify, (/** @type {Area} */ area) => {
    const open = button("quiet", () => edit(area, area), el("span", `dotted ${area.kind}`, area.name));
    const [inRow, inTag] = [
      el("span", { className: "tally", title: "Crossings since bgsubd started" }),
      el("span", "tally"),
    ];
    open.append(inRow, el("span", "hint", "Edit"));
    const bin = iconButton("bin", `Delete ${area.name}`, () => attempt(() => remove(area)));
    const shape = unitDrawing(svg("polygon", { class: `area ${area.kind}`, points: area.polygon.join(" ") }));
    const tag = place(
      el("span", "tag", KINDS[area.kind].isNamed ? area.name : KINDS[area.kind].short, inTag),
      centre(area.polygon),
    );
    return { area, row: el("li", "", open, bin), outline: el("div", "fill", shape, tag), tallies: [inRow, inTag] };
  });

  function update() {
    const camera = findCamera(name);
    const parts = partsOf(camera ? areasOf(camera) : []);
    for (const { area, outline, tallies } of parts) {
      outline.classList.toggle(
        "active",
        area.kind === "zones" && !!camera && [...camera.zones_in_motion, ...camera.zones_occupied].includes(area.name),
      );
      for (const tally of tallies) setText(tally, camera ? tallyOf(camera, area) : "");
    }
    const rows = parts.map(({ row }) => row);
    const drawn = parts.filter(({ area }) => area !== inHand).map(({ outline }) => outline);
    arrange(list, rows);
    arrange(outlines, drawn);
    none.hidden = parts.length > 0;
  }

  /** @param {Kind} kind */
  function freeName(kind) {
    const camera = findCamera(name);
    const taken = (camera ? areasOf(camera) : []).filter((area) => area.kind === kind).map((area) => area.name);
    let number = taken.length + 1;
    while (taken.includes(`${KINDS[kind].noun} ${number}`)) number += 1;
    return `${KINDS[kind].noun} ${number}`;
  }

  for (const kind of /** @type {Kind[]} */ (Object.keys(KINDS))) {
    const add = () => edit({ kind, name: freeName(kind), polygon: [] }, null);
    adders.append(Object.assign(button("", add, icon("add"), KINDS[kind].short), { title: KINDS[kind].meaning }));
  }
  stage.surface.append(outlines);
  onCamera(name, signal, update);
  return panel("Areas and lines", controls);
}
