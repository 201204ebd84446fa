// A camera's zones, ignored areas and private areas as one list.

/** @import { Camera, Polygon } from "../shared/types.js" */

/**
 * @typedef {"zones" | "ignore" | "privacy"} Kind
 * @typedef {{ kind: Kind, name: string, polygon: Polygon }} Area Only a zone's name is the user's own.
 */

/** @type {Record<Kind, { short: string, noun: string, meaning: string }>} */
export const KINDS = {
  zones: { short: "Zone", noun: "Zone", meaning: "A zone has motion events of its own." },
  ignore: { short: "Ignore", noun: "Ignored area", meaning: "Nothing is detected in an ignored area." },
  privacy: { short: "Private", noun: "Private area", meaning: "A private area is black in every picture." },
};

/**
 * @param {Camera} camera
 * @returns {Area[]}
 */
export function areasOf(camera) {
  /** @param {"ignore" | "privacy"} kind */
  const numbered = (kind) =>
    camera[kind].map((polygon, index) => ({ kind, name: `${KINDS[kind].noun} ${index + 1}`, polygon }));
  const zones = camera.zones.map((zone) => ({ kind: /** @type {Kind} */ ("zones"), ...zone }));
  return [...zones, ...numbered("ignore"), ...numbered("privacy")];
}

/**
 * The settings in which `next` takes the place of `old`. Without `old` it is added, and without `next` that is deleted.
 * @param {Camera} camera
 * @param {Kind} kind
 * @param {Area | null} old
 * @param {Area | null} next
 * @returns {Partial<Camera>}
 */
export function replacing(camera, kind, old, next) {
  const areas = areasOf(camera).filter((area) => area.kind === kind);
  /** @param {Area} area */
  const isOld = (area) => `${area.polygon}` === `${old?.polygon}` && (kind !== "zones" || area.name === old?.name);
  const index = old ? areas.findIndex(isOld) : areas.length;
  if (index < 0) throw new Error("somebody else changed this area meanwhile, so yours was not saved over it");
  areas.splice(index, 1, ...(next ? [next] : []));
  if (kind !== "zones") return { [kind]: areas.map(({ polygon }) => polygon) };
  if (new Set(areas.map(({ name }) => name)).size < areas.length) throw new Error("another zone has this name");
  return { zones: areas.map(({ name, polygon }) => ({ name, polygon })) };
}
