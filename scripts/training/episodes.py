"""Short labelled videos: filmed, painted, or both."""

import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

import camera
import paint
import troubles
from actors import Actor, Sun
from chance import Chance
from clips import Clip
from frame import Frame, Stage

FILMED_SHARE, STREET_SHARE = 0.45, 0.11
WIDTH, HEIGHT = 256, 176


@dataclass
class Episode:
    exposures: list[camera.Exposure]
    frame_seconds: float
    empty_seconds: float


class Studio:
    def __init__(self, chance: Chance, clips: list[Clip], program: Path) -> None:
        self.chance, self.clips, self.program = chance, clips, program
        self.cutouts = [cutout for clip in clips for cutout in itertools.islice(clip.cutouts(chance, 80), 60)]

    def episode(self) -> Episode:
        chance, kind = self.chance, self.chance()
        if kind < STREET_SHARE:
            return self.street()
        is_generated, is_infrared = kind > STREET_SHARE + FILMED_SHARE, chance.maybe(0.22)
        stage, seconds, frames = (
            self.still(is_infrared) if is_generated else chance.pick(self.clips).excerpt(chance, is_infrared)
        )
        frames = self.populate(stage, frames, is_generated)
        return Episode(camera.record(chance, stage, frames, is_generated), seconds, stage.empty_seconds)

    def still(self, is_infrared: bool) -> tuple[Stage, float, Iterator[Frame]]:
        chance = self.chance
        if chance.maybe(0.35):
            clip = chance.pick(self.clips)
            picture = clip.pictures[min(chance.generator.choice(clip.labelled, 20), key=lambda at: clip.areas[at])]
            share = chance(0.6, 1)
            rows, columns = (int(side * share) for side in picture.shape[:2])
            top, left = chance.below(len(picture) - rows), chance.below(picture.shape[1] - columns)
            scenery = cv2.resize(picture[top : top + rows, left : left + columns], (WIDTH, HEIGHT)).astype(np.float32)
        else:
            scenery = paint.backdrop(chance, WIDTH, HEIGHT)
        seconds = chance.scale(0.1, 0.4)
        lead = int(chance(2, 4) / seconds) + 3
        count, truth = lead + 24, np.zeros((HEIGHT, WIDTH), np.uint8)
        frames = (Frame(scenery.copy(), truth.copy(), index * seconds) for index in range(count))
        return Stage(WIDTH, HEIGHT, lead * seconds, count * seconds, is_infrared), seconds, frames

    def populate(self, stage: Stage, frames: Iterator[Frame], is_generated: bool) -> Iterator[Frame]:
        chance, first, sun = self.chance, next(frames), Sun(self.chance)
        count = chance.pick([1, 2, 3, 4, 5] if is_generated else [0, 0, 0, 1, 2])
        is_busy = is_generated and chance.maybe(0.2)
        actors = [Actor(chance, stage, sun, first.picture, self.cutouts, is_busy) for _ in range(count + 5 * is_busy)]
        wind = [troubles.buckle(chance, stage)] if not is_generated and chance.maybe(0.12) else []
        behind, before = (
            [make(chance, stage) for make, share in kinds if chance.maybe(share * weight)]
            for kinds, weight in (
                (troubles.BEHIND_ACTORS, float(is_generated)),
                (troubles.BEFORE_ACTORS, 1 if is_generated else 0.5),
            )
        )
        effects = wind + behind + [actor.mark_ground for actor in actors] + [actor.draw for actor in actors] + before
        for frame in itertools.chain([first], frames):
            for effect in effects:
                effect(frame)
            yield frame

    def street(self) -> Episode:
        """From the generator that the tests use."""
        fps = self.chance.pick([4, 5, 8])
        numbers = [self.chance.below(2**31), 320, 180, fps, 11 * fps]
        film = subprocess.run([self.program, "film", *map(str, numbers)], check=True, stdout=subprocess.PIPE).stdout
        frames = np.frombuffer(film, np.uint8).reshape(-1, 450, 320)
        return Episode([(frame[:270], frame[270:]) for frame in frames], 1 / fps, 2)
