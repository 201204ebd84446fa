// Requests to the daemon. Paths are relative, so the page also works under a prefix behind a proxy.

/** A connection test waits for its camera, and all else answers within seconds. */
const PATIENCE_MS = { usual: 10_000, probe: 60_000 };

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

/**
 * @param {string} method
 * @param {string} path Below `/api/`.
 * @param {unknown} [body]
 * @param {Record<string, string>} [headers]
 */
export async function send(method, path, body, headers = {}) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(path === "probe" ? PATIENCE_MS.probe : PATIENCE_MS.usual),
  }).catch(() => null);
  /** @type {string | undefined} */
  const complaint = response?.ok ? undefined : (await response?.json().catch(() => null))?.error;
  // A failure that is not in the daemon's words comes from a proxy that cannot reach it.
  if (!response || (response.status >= 500 && !complaint)) {
    notice("lost");
    throw new ApiError(0, "bgsubd does not answer");
  }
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
 * @returns {Promise<T>} Null for an answer with no body.
 */
export async function request(method, path, body) {
  return JSON.parse((await (await send(method, path, body)).text()) || "null");
}

/**
 * Trades the token for a cookie, and tells whether it was the right one.
 * @param {string} token
 */
export async function signIn(token) {
  if (!/^[ -~]+$/.test(token)) return false;
  try {
    await send("POST", "session", undefined, { authorization: `Bearer ${token}` });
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
