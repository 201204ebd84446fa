// The shapes of the daemon's answers.

/**
 * @typedef {[number, number]} Point Fractions of the picture's width and height.
 * @typedef {Point[]} Polygon
 * @typedef {{ x: number, y: number, width: number, height: number, area: number }} Box
 * @typedef {"connecting" | "learning" | "ready" | "stalled" | "frozen" | "covered" | "offline"} State
 * @typedef {"frame" | "overlay" | "mask" | "background"} Layer
 * @typedef {"left" | "right" | "up" | "down"} Direction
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
 * @property {boolean} armed
 * @property {boolean} occupied
 * @property {string[]} zones_occupied
 * @property {Record<string, Partial<Record<Direction, number>>>} line_counts
 * @property {string | null} clip_problem
 * @property {number} width
 * @property {number} height
 * @property {number} fps
 * @property {number} frames
 * @property {number} dropped
 * @property {number} damaged
 * @property {number} reconnects
 * @property {string} source
 * @property {boolean} has_login
 * @property {boolean} clips
 * @property {number} visit_gap_seconds
 * @property {string} model
 * @property {number} sensitivity
 * @property {{ name: string, polygon: Polygon }[]} zones
 * @property {{ name: string, from: Point, to: Point }[]} lines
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
 * @property {"motion_start" | "motion_end" | "scene_change" | "object_static" | "camera_state"
 *   | "line_crossed" | "visit_start" | "visit_end"} type
 * @property {string} camera
 * @property {string | null} zone
 * @property {string} wall_time
 * @property {boolean} has_snapshot
 * @property {string} [cause]
 * @property {State} [state]
 * @property {string} [line]
 * @property {Direction} [direction]
 * @property {string | null} [end] Of motion.
 * @property {Polygon | null} outline Of its zone or line, as that was at the time.
 */

/**
 * @typedef {object} Visit
 * @property {number} id
 * @property {string} camera
 * @property {string} start
 * @property {string | null} end
 * @property {number} duration In seconds.
 * @property {number[]} objects
 * @property {{ name: string, seconds: number }[]} zones
 * @property {boolean} has_snapshot
 * @property {boolean} has_clip
 */

/**
 * @typedef {object} HistoryStatus
 * @property {boolean} enabled
 * @property {number} max_days
 * @property {number} max_megabytes
 * @property {string | null} problem
 * @property {number} lost_events
 */

/**
 * @typedef {object} Hook
 * @property {number} number
 * @property {string} target
 * @property {number} delivered
 * @property {number} failed
 * @property {number} dropped
 * @property {string | null} problem
 */

/**
 * @typedef {object} Activity
 * @property {[number, number][]} share Unix seconds, each with its largest share of foreground.
 * @property {number} heat_columns
 * @property {number[]} heat
 */

export {};
