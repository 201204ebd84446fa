// The shapes of the daemon's answers.

/**
 * @typedef {[number, number]} Point Fractions of the picture's width and height.
 * @typedef {Point[]} Polygon
 * @typedef {{ x: number, y: number, width: number, height: number, area: number }} Box
 * @typedef {"connecting" | "learning" | "ready" | "stalled" | "frozen" | "covered" | "offline"} State
 * @typedef {"frame" | "overlay" | "mask" | "background"} Layer
 */

/**
 * @typedef {object} Session
 * @property {string} version
 * @property {boolean} has_config_file
 * @property {{ name: string, about: string | null }[]} models
 */

/**
 * @typedef {object} Camera
 * @property {string} name
 * @property {State} state
 * @property {string | null} problem
 * @property {boolean} learning_frozen
 * @property {boolean} motion
 * @property {string[]} zones_in_motion
 * @property {number} width
 * @property {number} height
 * @property {number} fps
 * @property {number} frames
 * @property {number} dropped
 * @property {number} damaged
 * @property {number} reconnects
 * @property {string} source
 * @property {string} model
 * @property {number} sensitivity
 * @property {{ name: string, polygon: Polygon }[]} zones
 * @property {Polygon[]} ignore
 * @property {Polygon[]} privacy
 * @property {number} revision
 */

/**
 * @typedef {object} Shot What is known about the frame that a picture was made of.
 * @property {string} camera
 * @property {number} sequence
 * @property {number} width
 * @property {number} height
 * @property {Box[]} boxes
 * @property {number} bytes
 */

/**
 * @typedef {object} Entry An event in the history.
 * @property {number} id
 * @property {"motion_start" | "motion_end" | "scene_change" | "object_static" | "camera_state"} type
 * @property {string} camera
 * @property {string | null} zone
 * @property {string} wall_time
 * @property {boolean} has_snapshot
 * @property {string} [cause]
 * @property {State} [state]
 */

/**
 * @typedef {object} Activity
 * @property {[number, number][]} share Unix seconds, each with its largest share of foreground.
 * @property {number} heat_columns
 * @property {number[]} heat
 */

export {};
