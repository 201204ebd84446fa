// Visits as cards, and close up with their clips.

import { leavingLink, showCloseUp } from "../shared/close-up.js";
import { button, el, icon, segments, toggle } from "../shared/dom.js";
import { onPrivacyChange, StoredPicture, storedUrl } from "../shared/stored.js";
import { clockOf, count, lengthOf } from "../shared/words.js";
import { localMinute } from "./period.js";

/** @import { Visit } from "../shared/types.js" */

const CARD_PIXELS = 480;
/** The best frame improves while a visit lasts. */
const OPEN_REFRESH_SECONDS = 5;
const UNPLAYABLE = "This browser cannot play the clip, or it has been deleted. A download may play in another program.";

/** How the last clip was watched, for the next. */
const habits = { speed: 1, playsOn: false };

/** @param {Visit} visit */
export const editionOf = (visit) => `${visit.end ?? Math.floor(visit.duration / OPEN_REFRESH_SECONDS)}`;

/**
 * @param {Visit} visit
 * @param {Record<string, string>} [query]
 */
const bestFrame = (visit, query) =>
  StoredPicture.of(visit.has_snapshot ? `visits/${visit.id}/snapshot.jpg` : null, { ...query, at: editionOf(visit) });

/**
 * @param {Visit} visit
 * @param {() => Visit[]} neighbours The list to step through from there.
 */
export function visitCard(visit, neighbours) {
  const length = el("span", `length ${visit.end ? "" : "lasting"}`, visit.end ? lengthOf(visit.duration) : "Now");
  if (visit.has_clip) length.prepend(icon("play"));
  const thumb = el("span", "thumb", bestFrame(visit, { width: `${CARD_PIXELS}` }), length);
  const where = [visit.camera, visit.zones.map(({ name }) => name).join(", ")].filter(Boolean).join(" · ");
  const words = el("span", "words", el("strong", "", clockOf(visit.start)), el("span", "hint", where));
  return button("event visit", () => showVisit(visit, neighbours()), thumb, words);
}

/** @param {Visit} visit */
function eventsLink({ camera, start, end }) {
  const span = { from: localMinute(Date.parse(start)), ...(end && { to: localMinute(Date.parse(end)) }) };
  return leavingLink(
    `#/history?${new URLSearchParams({ show: "events", camera, period: "between", ...span })}`,
    "Its events",
  );
}

/**
 * @param {Visit} visit
 * @param {AbortSignal} signal
 * @param {() => void} onEnded
 */
function player(visit, signal, onEnded) {
  const video = el("video", { className: "fill", controls: true, autoplay: true, muted: true, playsInline: true });
  const download = el("a", { download: `${visit.camera} ${localMinute(Date.parse(visit.start))}.mp4` }, "Download");
  const failure = el("p", { className: "why", hidden: true }, UNPLAYABLE);
  function load() {
    video.src = download.href = storedUrl(`visits/${visit.id}/clip.mp4`);
    video.defaultPlaybackRate = video.playbackRate = habits.speed;
  }
  video.onerror = () => {
    [video.hidden, failure.hidden] = [true, false];
  };
  video.onended = () => habits.playsOn && onEnded();
  load();
  onPrivacyChange(signal, load);
  // A video that is only taken off the page keeps its connection, and a browser has just six.
  signal.addEventListener("abort", () => {
    video.removeAttribute("src");
    video.load();
  });

  const view = segments("What to show", { clip: "Clip", still: "Best frame" }, "clip", (shown) => {
    [video.hidden, failure.hidden] = [shown === "still" || !!video.error, shown === "still" || !video.error];
    if (video.hidden) video.pause();
    else video.play().catch(() => {});
  });
  const speed = segments("Speed", { 1: "1×", 2: "2×", 4: "4×", 8: "8×" }, `${habits.speed}`, (factor) => {
    video.playbackRate = habits.speed = Number(factor);
  });
  const playsOn = toggle("Play on", habits.playsOn);
  playsOn.label.title = "Go to the next visit when this clip ends";
  playsOn.input.onchange = () => {
    habits.playsOn = playsOn.input.checked;
  };
  return { picture: [video, failure], controls: [view, speed, playsOn.label, download] };
}

/**
 * @param {Visit} first
 * @param {Visit[]} visits Newest first.
 */
export function showVisit(first, visits) {
  showCloseUp(first, visits, (visit, signal, showNewer) => {
    const clip = visit.has_clip ? player(visit, signal, showNewer) : { picture: [], controls: [] };
    const stays = visit.zones.map(({ name, seconds }) => `${lengthOf(seconds)} in ${name}`);
    const facts = [...(visit.objects.length ? [count(visit.objects.length, "object")] : []), ...stays];
    return {
      title: visit.end ? `Visit of ${lengthOf(visit.duration)}` : "Visit under way",
      picture: [bestFrame(visit), ...clip.picture],
      controls: clip.controls,
      detail: el("span", "", ...facts.map((fact) => `${fact} · `), eventsLink(visit)),
      camera: visit.camera,
      time: visit.start,
    };
  });
}
