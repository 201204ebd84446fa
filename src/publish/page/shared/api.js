// Requests to the daemon. Paths are relative, so the page also works under a prefix behind a proxy.

/** A connection test, which can be called off, waits for its camera. All else answers within seconds. */
const PATIENCE_MS = { usual: 10_000, cancellable: 60_000 };

export class ApiError extends Error {
  /**
   * @param {number} status 0 when there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {"open" | "lost" | "refused"} ConnectionState */

export const connection = {
  /** @type {ConnectionState} */
  state: "open",
  /** @type {(state: ConnectionState) => void} */
  onChange: () => {},
  /** How far the daemon's clock is ahead of the browser's. */
  skewMs: 0,
};

/** @param {ConnectionState} state */
function notice(state) {
  if (state === connection.state) return;
  connection.state = state;
  connection.onChange(state);
}

/** The time by the daemon's clock, in milliseconds. */
export const daemonNow = () => Date.now() + connection.skewMs;

function noAnswer() {
  notice("lost");
  return new ApiError(0, "bgsubd does not answer");
}

/**
 * @param {string} method
 * @param {string} path Below `/api/`.
 * @param {unknown} [body]
 * @param {{ headers?: Record<string, string>, signal?: AbortSignal }} [options] The signal calls the request off.
 */
export async function send(method, path, body, { headers, signal } = {}) {
  const patience = AbortSignal.timeout(signal ? PATIENCE_MS.cancellable : PATIENCE_MS.usual);
  const response = await fetch(`api/${path}`, {
    method,
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal: signal ? AbortSignal.any([signal, patience]) : patience,
  }).catch(() => null);
  signal?.throwIfAborted();
  /** @type {string | undefined} */
  const complaint = response?.ok ? undefined : (await response?.json().catch(() => null))?.error;
  // A failure that is not in the daemon's words comes from a proxy that cannot reach it.
  if (!response || (response.status >= 500 && !complaint)) throw noAnswer();
  notice(response.status === 401 ? "refused" : "open");
  if (!response.ok) throw new ApiError(response.status, complaint ?? `the answer was status ${response.status}`);
  // The header has whole seconds, so a small difference says nothing.
  const skewMs = Date.parse(response.headers.get("date") ?? "") + 500 - Date.now();
  connection.skewMs = Math.abs(skewMs) > 2000 ? skewMs : 0;
  return response;
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>} Null for an answer with no body.
 */
export async function request(method, path, body, signal) {
  const response = await send(method, path, body, { signal });
  return JSON.parse((await response.text().catch(() => Promise.reject(signal?.reason ?? noAnswer()))) || "null");
}

/**
 * Trades the token for a cookie, and tells whether it was the right one.
 * @param {string} token
 */
export async function signIn(token) {
  if (!/^[ -~]+$/.test(token)) return false;
  try {
    await send("POST", "session", undefined, { headers: { authorization: `Bearer ${token}` } });
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return false;
    throw error;
  }
}

/** @param {string} name */
export const cameraPath = (name) => `cameras/${encodeURIComponent(name)}`;

/** @param {string} name */
export const cameraLink = (name) => `#/camera?${new URLSearchParams({ name })}`;
