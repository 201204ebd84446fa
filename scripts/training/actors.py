"""Things that move through a scene, with their shadows, reflections and lamps."""

import math

import cv2
import numpy as np

import paint
from chance import Array, Chance
from frame import OBJECT, UNKNOWN, Frame, Stage, blur, cover, place, thrice


class Sun:
    """How the things in one scene mark the ground."""

    def __init__(self, chance: Chance) -> None:
        is_hard = chance.maybe(0.45)
        self.shear, self.length = chance(-1.4, 1.4) * chance.pick([0.3, 1]), chance(0.1, 0.8) * chance.pick([-1, -1, 1])
        self.softness = chance(0.5, 1.3) if is_hard else chance(1.5, 6)
        depth = chance(0.35, 0.8) if is_hard else chance(0.05, 0.45)
        self.shade = np.float32(depth) * (1 - np.array([1, 0.4, 0], np.float32) * chance(0, 0.2))
        self.gloss = chance(0.08, 0.4) if chance.maybe(0.25) else 0


class Actor:
    def __init__(
        self, chance: Chance, stage: Stage, sun: Sun, scenery: Array, cutouts: list[Array], is_busy: bool
    ) -> None:
        """In a scene that `is_busy`, it may pass while the background is being learned."""
        self.sun, self.height = sun, chance.scale(12, 1.3 * stage.height if chance.maybe(0.4) else 90)
        self.centre = np.array([chance(0, stage.width), chance(0.1, 1) * stage.height + 0.4 * self.height])
        x, y = int(self.centre[0]), int(np.clip(self.centre[1] - self.height / 2, 0, stage.height - 1))
        shape = chance.pick(
            [paint.person] * 5 + [paint.vehicle] * 2 + [paint.animal] * (5 if stage.is_infrared else 2) + [paint.thing]
        )
        self.beam = None
        if cutouts and chance.maybe(0.4):
            self.poses = [self.recast(chance, chance.pick(cutouts))]
        else:
            palette = self.palette(chance, stage, scenery[y, x])
            if shape is paint.vehicle and chance.maybe(0.4):
                self.beam = chance.scale(0.3, 2.5), chance.scale(5, 90)
                palette[paint.LAMP] = np.array([chance(0.3, 1), chance(0.6, 1), 1]) * chance.scale(300, 3000)
            self.poses = paint.dress(chance, shape, self.height, palette)
        heading = chance.pick([0, math.pi]) + chance(-1, 1) * chance.pick([0.2, 1.5])
        self.velocity = np.array([math.cos(heading), math.sin(heading)]) * min(self.height, 80) * chance.scale(0.05, 2)
        self.growth, self.facing = chance(-0.2, 0.2) * chance.maybe(0.4), chance.pick([-1, 1])
        self.passes = chance(stage.empty_seconds, stage.seconds)
        self.appears, self.starts, self.stops = stage.empty_seconds, -math.inf, math.inf
        if is_busy:
            self.appears, self.passes = 0, chance(0, stage.seconds)
            self.velocity *= max(1, min(self.height, 80) * 0.6 / math.hypot(*self.velocity))
        elif chance.maybe(0.25):
            self.stops = self.passes
        elif chance.maybe(0.1):
            # It is part of the first background, and leaves a ghost.
            self.appears, self.starts = 0, chance(0, stage.empty_seconds + 1)
            self.passes = self.starts

    @staticmethod
    def palette(chance: Chance, stage: Stage, behind: Array) -> Array:
        """Some parts have about the colour of what is behind them."""
        hidden, common = chance.pick([0.1, 0.1, 0.3, 0.8]), chance.colour() * chance(0.2, 1)
        alike = chance.maybe(0.3)
        if stage.is_infrared and chance.maybe(0.5):
            common, alike = behind + chance.scale(12, 150), True
        colours = [
            behind * chance(0.55, 1.4) + 5 * chance.normal(3)
            if chance.maybe(hidden)
            else (common * chance(0.8, 1.2) if alike else chance.colour())
            for _ in range(6)
        ]
        return np.array(colours, np.float32)

    def recast(self, chance: Chance, cutout: Array) -> Array:
        zoom = min(self.height / len(cutout), 2.5)
        self.height = zoom * len(cutout)
        sprite = cv2.resize(
            cutout, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        )
        sprite[..., :3] = sprite[..., chance.generator.permutation(3)] * chance.scale(0.5, 1.5)
        return np.asarray(sprite)

    def pose(self, time: float, shear: float = 0, length: float = 1, widen: float = 1) -> tuple[Array, Array]:
        """The sprite of the moment, and the matrix that stands it up, or lays it on the ground."""
        since = min(max(time, self.starts), self.stops) - self.passes
        sprite = self.poses[int(since * 6) % len(self.poses)]
        zoom = math.exp(min(max(self.growth * since, -0.5), 0.5))
        linear = zoom * np.array([[self.facing * widen, shear], [0, length]])
        feet = self.centre + since * self.velocity - linear @ (sprite.shape[1] / 2, len(sprite) - 2)
        return sprite, np.column_stack([linear, feet])

    def mark_ground(self, frame: Frame) -> None:
        if frame.time < self.appears:
            return
        sun = self.sun
        sprite, matrix = self.pose(frame.time, sun.shear, sun.length, 1.1)
        if placed := place(sprite[..., 3], matrix, frame, int(3 * sun.softness) + 1):
            shade = cv2.transform(blur(placed[1], sun.softness), sun.shade[:, None])
            frame.picture[placed[0]] *= 1 - shade
        if sun.gloss and (placed := place(*self.pose(frame.time, 0, -0.9), frame, 6)):
            cover(frame.picture[placed[0]], sun.gloss * cv2.blur(placed[1], (3, 9)))
        if self.beam:
            sprite, matrix = self.pose(frame.time, 2 * sun.shear, -1.6, 1.2)
            if placed := place(sprite[..., 3], matrix, frame, 20):
                light = thrice(cv2.blur(cv2.blur(placed[1], (15, 21)), (9, 15)))
                frame.picture[placed[0]] += light * (self.beam[0] * frame.picture[placed[0]] + self.beam[1])

    def draw(self, frame: Frame) -> None:
        if frame.time >= self.appears and (placed := place(*self.pose(frame.time), frame)):
            window, sprite = placed
            cover(frame.picture[window], sprite)
            has_left = (min(frame.time, self.stops) - self.starts) * math.hypot(*self.velocity) > 0.6 * self.height
            truth = frame.truth[window]
            truth[(sprite[..., 3] > 0.35) & (truth != OBJECT)] = UNKNOWN
            truth[sprite[..., 3] > 0.55] = OBJECT if has_left else UNKNOWN
