// Keeps screens live with one request at a time, however many there are.

import { send } from "./api.js";
import { repeat } from "./timing.js";

/** @import { Screen } from "./screen.js" */
/** @import { Layer, Shot } from "./types.js" */

const ROUND_MS = { one: 40, several: 100, background: 1000 };
/** A phone's third pixel to the point is not worth its encoding. */
const MAX_PIXEL_RATIO = 2;

/**
 * @param {AbortSignal} signal
 * @param {() => { layer: Layer, screens: Screen[] }} wanted
 */
export function keepLive(signal, wanted) {
  repeat(signal, async () => {
    const started = performance.now();
    const { layer, screens: all } = wanted();
    const screens = all.filter(isInView);
    if (!screens[0]) return ROUND_MS.several;
    const width = Math.ceil(screens[0].element.clientWidth * Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    const cameras = Object.fromEntries(screens.map((screen) => [screen.camera, screen.sequence]));
    const { restMs, pictures } = await unpack(await send("POST", "pictures", { layer, width, cameras }));
    for (const { shot, bitmap } of pictures) {
      if (wanted().layer === layer) screens.find((screen) => screen.camera === shot.camera)?.paint(shot, bitmap);
      bitmap.close();
    }
    const roundMs = ROUND_MS[layer === "background" ? layer : screens.length > 1 ? "several" : "one"];
    return Math.max(restMs, started + roundMs - performance.now());
  });
}

/** @param {Screen} screen */
function isInView(screen) {
  const { top, bottom, width } = screen.element.getBoundingClientRect();
  return width > 0 && bottom > 0 && top < innerHeight;
}

/** @param {Response} response One line of JSON, and then the pictures that it lists. */
async function unpack(response) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  /** @type {{ rest_ms: number, pictures: Shot[] }} */
  const contents = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const decoding = contents.pictures.map(async (shot) => {
    end += shot.bytes;
    return { shot, bitmap: await createImageBitmap(new Blob([bytes.subarray(end - shot.bytes, end)])) };
  });
  return { restMs: contents.rest_ms, pictures: await Promise.all(decoding) };
}
