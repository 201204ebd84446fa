// A camera's zones, lines, ignored areas and private areas as one list.

/** @import { Camera, Polygon } from "../shared/types.js" */

/**
 * @typedef {"zones" | "lines" | "ignore" | "privacy"} Kind
 * @typedef {{ kind: Kind, name: string, polygon: Polygon }} Area The polygon of a line is its two ends.
 */

/** @type {Record<Kind, { short: string, noun: string, isNamed?: true, meaning: string }>} */
export const KINDS = {
  zones: { short: "Zone", noun: "Zone", isNamed: true, meaning: "A zone has motion events of its own." },
  lines: { short: "Line", noun: "Line", isNamed: true, meaning: "What crosses a line is counted." },
  ignore: { short: "Ignore", noun: "Ignored area", meaning: "Nothing is detected in an ignored area." },
  privacy: {
    short: "Private",
    noun: "Private area",
    meaning: "A private area is black in every picture and clip. Saving also blanks or deletes older ones, for good.",
  },
};

/** Somebody else changed or deleted the area that is being saved. */
export class Clash extends Error {}

/**
 * @param {Camera} camera
 * @returns {Area[]}
 */
export function areasOf(camera) {
  /** @type {(kind: Kind, name: string, polygon: Polygon) => Area} */
  const area = (kind, name, polygon) => ({ kind, name, polygon });
  /** @param {"ignore" | "privacy"} kind */
  const numbered = (kind) =>
    camera[kind].map((polygon, index) => area(kind, `${KINDS[kind].noun} ${index + 1}`, polygon));
  const zones = camera.zones.map(({ name, polygon }) => area("zones", name, polygon));
  const lines = camera.lines.map(({ name, from, to }) => area("lines", name, [from, to]));
  return [...zones, ...lines, ...numbered("ignore"), ...numbered("privacy")];
}

/**
 * @param {Area} one
 * @param {Area} other
 */
const isSame = (one, other) =>
  `${one.polygon}` === `${other.polygon}` && (!KINDS[one.kind].isNamed || one.name === other.name);

/**
 * @param {Kind} kind
 * @param {Area[]} areas
 * @returns {Partial<Camera>}
 */
function settingsOf(kind, areas) {
  if (!KINDS[kind].isNamed) return { [kind]: areas.map(({ polygon }) => polygon) };
  if (new Set(areas.map(({ name }) => name)).size < areas.length) {
    throw new Error(`another ${KINDS[kind].noun.toLowerCase()} has this name`);
  }
  const named = areas.map(({ name, polygon }) =>
    kind === "lines" ? { name, from: polygon[0], to: polygon[1] } : { name, polygon },
  );
  return { [kind]: named };
}

/**
 * The settings with `next` in them.
 * @param {Camera} camera
 * @param {Area} next
 * @param {object} history
 * @param {Area | null} history.old What it takes the place of.
 * @param {Area[]} history.unanswered Earlier tries at saving it, any of which may have been stored.
 * @param {boolean} history.overrules Whether to go ahead although `old` is no longer there.
 */
export function withArea(camera, next, { old, unanswered, overrules }) {
  const areas = areasOf(camera).filter((area) => area.kind === next.kind);
  const forms = old ? [old, ...unanswered] : unanswered;
  let index = areas.findIndex((area) => forms.some((form) => isSame(area, form)));
  if (index < 0 && old) {
    if (!overrules) throw new Clash();
    if (KINDS[old.kind].isNamed) index = areas.findIndex((area) => area.name === old.name);
  }
  return settingsOf(next.kind, index < 0 ? [...areas, next] : areas.with(index, next));
}

/**
 * @param {Camera} camera
 * @param {Area} old
 */
export function withoutArea(camera, old) {
  const areas = areasOf(camera).filter((area) => area.kind === old.kind);
  const index = areas.findIndex((area) => isSame(area, old));
  if (index < 0) throw new Error("it has been changed or deleted meanwhile, so nothing was done");
  return settingsOf(old.kind, areas.toSpliced(index, 1));
}
