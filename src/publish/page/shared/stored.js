// Pictures and clips from the history. They are fetched again when a private area changes, since it may now cover them.

import { connection } from "./api.js";
import { onCameras } from "./cameras.js";
import { el } from "./dom.js";

const RETRY_MS = { first: 1000, slowest: 15_000 };

/** Never the same twice, since a browser reuses an image by its address whatever the headers say. */
let edition = Date.now();
let privacy = "";
const changes = new EventTarget();

/**
 * @param {string} path Below `/api/`.
 * @param {Record<string, string>} [query]
 */
export const storedUrl = (path, query) => `api/${path}?${new URLSearchParams({ ...query, edition: `${edition}` })}`;

/**
 * @param {AbortSignal} signal
 * @param {() => void} listener
 */
export const onPrivacyChange = (signal, listener) => changes.addEventListener("change", listener, { signal });

export class StoredPicture extends HTMLElement {
  /** @type {() => string} */
  #url = () => "";
  #waitMs = RETRY_MS.first;
  #retryAt = Infinity;

  /**
   * @param {string | null} path Null if there is no picture.
   * @param {Record<string, string>} [query]
   */
  static of(path, query) {
    const picture = new StoredPicture();
    picture.#url = () => (path ? storedUrl(path, query) : "");
    picture.load();
    return picture;
  }

  /** A new element, because one whose address changes goes on showing the old picture until the new one is there. */
  load() {
    const [missing, src] = [el("span", "missing", "No picture"), this.#url()];
    const image = el("img", { loading: "lazy", alt: "" });
    image.onerror = () => {
      image.replaceWith(missing);
      this.#retryAt = performance.now() + this.#waitMs;
      this.#waitMs = Math.min(2 * this.#waitMs, RETRY_MS.slowest);
    };
    this.#retryAt = Infinity;
    this.replaceChildren(src ? Object.assign(image, { src }) : missing);
  }

  get isDue() {
    return performance.now() >= this.#retryAt;
  }
}

customElements.define("stored-picture", StoredPicture);

onCameras(new AbortController().signal, (cameras) => {
  const before = privacy;
  privacy = JSON.stringify(cameras.map((camera) => camera.privacy).filter((areas) => areas.length));
  if (privacy !== before) {
    edition += 1;
    changes.dispatchEvent(new Event("change"));
  }
  for (const picture of document.querySelectorAll("stored-picture")) {
    if (picture instanceof StoredPicture && (privacy !== before || (picture.isDue && connection.state === "open")))
      picture.load();
  }
});
