// Points and polygons, in fractions of the picture.

/** @import { Point, Polygon } from "../shared/types.js" */

/**
 * Inside the picture, and short enough to read in the configuration file.
 * @param {Point} point
 * @returns {Point}
 */
export function tidy([x, y]) {
  /** @param {number} part */
  const short = (part) => Math.round(1000 * Math.min(1, Math.max(0, part))) / 1000;
  return [short(x), short(y)];
}

/**
 * @param {Point} one
 * @param {Point} opposite
 * @returns {Polygon}
 */
export const rectangle = (one, opposite) => [one, [opposite[0], one[1]], opposite, [one[0], opposite[1]]];

/**
 * Moves a polygon as far as the picture allows, keeping its shape.
 * @param {Polygon} polygon
 * @param {Point} by
 * @returns {Polygon}
 */
export function shifted(polygon, by) {
  /** @param {0 | 1} axis */
  const allowed = (axis) => {
    const parts = polygon.map((corner) => corner[axis]);
    return Math.min(1 - Math.max(...parts), Math.max(-Math.min(...parts), by[axis]));
  };
  const [right, down] = [allowed(0), allowed(1)];
  return polygon.map(([x, y]) => tidy([x + right, y + down]));
}

/**
 * @param {Polygon} points
 * @returns {Point}
 */
export function centre(points) {
  /** @param {0 | 1} axis */
  const mean = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return [mean(0), mean(1)];
}

/**
 * The edge from each corner to the next.
 * @param {Polygon} polygon
 * @returns {[Point, Point][]}
 */
export const edges = (polygon) => polygon.map((corner, index) => [corner, polygon[index + 1] ?? polygon[0] ?? corner]);

/** @type {(from: Point, to: Point) => number} */
export const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/**
 * The index of the edge that grows least by going through `point`.
 * @param {Polygon} polygon
 * @param {Point} point
 */
export function nearestEdge(polygon, point) {
  const detours = edges(polygon).map(([from, to]) => distance(from, point) + distance(point, to) - distance(from, to));
  return detours.indexOf(Math.min(...detours));
}
