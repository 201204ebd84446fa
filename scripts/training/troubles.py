"""What changes a picture and is no object. Each function makes an effect with random settings."""

import math

import cv2
import numpy as np

from chance import Array, Chance
from frame import Effect, Frame, Stage, blur, cover, place, thrice


def patch(chance: Chance, stage: Stage, softness: float) -> Array:
    """From 0 to 1, over some part of the picture."""
    bumps = chance.field(stage.width, stage.height, chance(50, 160), chance.scale(0.5, 2))
    return blur((bumps > np.quantile(bumps[::8, ::8], chance(0.4, 0.92))).astype(np.float32), softness)


def foliage(chance: Chance, stage: Stage) -> Effect:
    width, height = stage.width, stage.height
    leaves = chance.field(width, height, chance.scale(1.5, 7)) + chance(0.4, 1.5) * chance.field(
        width, height, chance(10, 24)
    )
    opacity = np.clip(2 * (leaves + 5 * patch(chance, stage, 8) - chance(4, 5.8)), 0, 1)
    colour = chance.colour() * chance(0.4, 1) + chance(100, 150) * chance.maybe(0.5 * stage.is_infrared)
    shading = np.exp(chance.field(width, height, chance.scale(1.2, 5)) * chance(0.15, 0.7))[..., None]
    shading = shading * np.exp(chance.field(width, height, 4)[..., None] * 0.15 * chance.normal(3))
    layer = np.dstack([np.minimum(shading * colour, 255), np.ones_like(opacity)]) * opacity[..., None]
    # Leaves are often seen against the sky.
    sky = thrice(np.clip(chance.scale(3, 30) * blur(opacity, 12), 0, 1)) * chance.maybe(0.5)
    daylight = sky * (chance(170, 255) * np.array([1, chance(0.85, 1), chance(0.7, 1)], np.float32))
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    modes = [
        (np.dstack([chance.field(width, height, grain), 0.5 * chance.field(width, height, grain)]), reach, chance(2, 9))
        for grain, reach in ((120, chance.scale(2, 22)), (35, chance.scale(0.5, 4)), (8, chance.scale(0.2, 1.2)))
    ]
    calm, gust = chance.scale(0.1, 1), chance(stage.empty_seconds, stage.seconds)

    def sway(frame: Frame) -> None:
        wind = calm + (1 - calm) * math.exp(-(((frame.time - gust) / 2) ** 2))
        source: cv2.typing.MatLike = places
        for shape, reach, rate in modes:
            source = cv2.scaleAdd(shape, wind * reach * math.sin(rate * frame.time + rate * rate), source)
        frame.picture = frame.picture * (1 - sky) + daylight
        cover(frame.picture, cv2.remap(layer, source, None, cv2.INTER_LINEAR))

    return sway


def buckle(chance: Chance, stage: Stage) -> Effect:
    """Part of the scenery itself gives way to gusts, as boughs and tarpaulins do, or all of it to a rolling shutter."""
    width, height = stage.width, stage.height
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    where = patch(chance, stage, 10)[..., None] if chance.maybe(0.8) else np.float32(0.4)
    modes = [
        (where * np.dstack([chance.field(width, height, grain) for _ in "xy"]), reach, chance(1, 7), chance(0, 7))
        for grain, reach in ((150, chance.scale(1, 9)), (150, chance.scale(0.5, 4)), (30, chance.scale(0.3, 2)))
    ]
    calm, gust = chance.scale(0.05, 0.7), chance(stage.empty_seconds, stage.seconds)

    def bend(frame: Frame) -> None:
        wind = calm + (1 - calm) * math.exp(-(((frame.time - gust) / 2.5) ** 2))
        source: cv2.typing.MatLike = places
        for shape, reach, rate, phase in modes:
            source = cv2.scaleAdd(shape, wind * reach * math.sin(rate * frame.time + phase), source)
        frame.picture = cv2.remap(frame.picture, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        frame.truth = cv2.remap(frame.truth, source, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)

    return bend


def water(chance: Chance, stage: Stage) -> Effect:
    """Also the dappled light under a tree."""
    where, grain, stretch = patch(chance, stage, 3), chance.scale(1.2, 7), chance.scale(1, 6)
    waves = [chance.field(stage.width, stage.height, grain, stretch) for _ in range(3)]
    depth, rate, sparkle = chance.scale(0.04, 0.35), chance.scale(1, 12), chance(0, 90) * chance.maybe(0.4)

    def ripple(frame: Frame) -> None:
        surface = waves[0] * math.sin(rate * frame.time) + waves[1] * math.cos(rate * frame.time)
        surface += 0.5 * np.roll(waves[2], int(3 * rate * frame.time), 1)
        frame.picture *= thrice(1 + depth * where * surface)
        frame.picture += thrice(sparkle * where * np.maximum(surface - 1.2, 0))

    return ripple


def rain(chance: Chance, stage: Stage) -> Effect:
    """Or snow, or dust in front of the camera's lamp."""
    count, length, slant = int(chance.scale(4, 200)), chance.scale(1, 40), chance(-0.5, 0.5)
    thickness, strength, onset = chance.pick([1, 1, 1, 2, 3]), chance.scale(20, 200), chance(-3, stage.seconds - 1)

    def fall(frame: Frame) -> None:
        if frame.time > onset:
            drops = np.zeros(frame.truth.shape, np.float32)
            for x, y, size in chance.generator.random((count // thickness, 3)) * (stage.width, stage.height, 1):
                end = (int(x + slant * length * size), int(y + length * size))
                cv2.line(drops, (int(x), int(y)), end, strength * size, thickness)
            frame.picture += thrice(blur(drops, 0.6 * thickness))

    return fall


def insect(chance: Chance, stage: Stage) -> Effect:
    """Close to the lens, so blurred, smeared and elsewhere on each frame."""
    size, strength = chance.scale(1.5, 12), chance.scale(50, 300)

    def fly(frame: Frame) -> None:
        if frame.time > stage.empty_seconds and chance.maybe(0.6):
            trail = np.zeros(frame.truth.shape, np.float32)
            start = np.array([chance(0, stage.width), chance(0, stage.height)])
            path = start + np.cumsum(chance.normal(2) * chance.scale(2, 15) + 3 * chance.normal(4, 2), 0)
            cv2.polylines(trail, [path.astype(np.int32)], False, strength, int(size))
            frame.picture += thrice(blur(trail, 0.5 + size * 0.35))

    return fly


def web(chance: Chance, stage: Stage) -> Effect:
    threads = chance.generator.random((1 + chance.below(5), 2, 2)) * 1.6 - 0.3
    thickness, strength, reach, rate = 1 + chance.below(4), chance.scale(25, 180), chance.scale(1, 14), chance(1, 8)
    onset = chance(-3, stage.seconds - 1)

    def flutter(frame: Frame) -> None:
        lines = np.zeros(frame.truth.shape, np.float32)
        for index, (start, end) in enumerate(threads * (stage.width, stage.height)):
            sag = reach * math.sin(rate * frame.time + index) * (1 if frame.time > onset else 0.1)
            path = np.linspace(start, end, 7) + sag * np.sin(np.linspace(0, math.pi, 7))[:, None]
            cv2.polylines(lines, [(path * 8).astype(np.int32)], False, strength, thickness, shift=3)
        frame.picture += thrice(blur(lines, 0.4 + 0.5 * thickness))

    return flutter


def clock(chance: Chance, stage: Stage) -> Effect:
    corner = (chance.below(stage.width // 2), chance.pick([14, stage.height - 5]) + chance.below(4))
    size, start, pace = chance(0.25, 0.6), chance.below(10**7), chance.pick([1, 1, 7, 997])
    font, ink = chance.pick([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX]), chance.pick([255, 255, 0])

    def tick(frame: Frame) -> None:
        # Higher digits turn over rarely, so they need more turns here than a real clock gives them.
        text = f"{start + int(frame.time * pace) + 11100 * int(frame.time / 3):08}"
        letters = np.zeros(frame.truth.shape, np.uint8)
        cv2.putText(letters, f"{text[:4]} {text[4:6]}:{text[6:]}", corner, font, size, 255, 1, cv2.LINE_AA)
        frame.picture += thrice(letters * np.float32(1 / 255)) * (ink - frame.picture)

    return tick


def local_light(chance: Chance, stage: Stage) -> Effect:
    """A lamp, a cloud, or the sun through a window."""
    where = patch(chance, stage, chance.scale(1.5, 20)) * (1 + 0.25 * chance.field(stage.width, stage.height, 30))
    where += chance(0, 0.6) * chance.maybe(0.5)
    gain = np.exp(where[..., None] * chance(-0.8, 0.9) * (1 + 0.12 * chance.normal(3))) - 1
    onset, seconds = chance(stage.empty_seconds - 1, stage.seconds - 1), chance.scale(0.05, 5)

    def change(frame: Frame) -> None:
        if frame.time > onset:
            frame.picture *= 1 + min((frame.time - onset) / seconds, 1) * gain

    return change


def headlights(chance: Chance, stage: Stage) -> Effect:
    """Of a car that is out of view, on a dry or a wet road."""
    bell = np.hanning(48).astype(np.float32)
    beam = np.outer(bell, bell) ** chance(0.5, 2)
    beam *= np.exp(chance.field(48, 48, chance(2, 12), chance.scale(0.2, 5)) * chance(0, 0.4))
    linear = np.diag([chance.scale(0.3, 4), chance.scale(0.6, 3)]) + chance(-1, 1) * np.eye(2, k=1)
    start, velocity = np.array([chance(-40, stage.width), chance(-20, stage.height - 40)]), chance.normal(2) * (30, 10)
    gain, glow, tint = chance.scale(0.2, 3), chance.scale(3, 120), 1 + 0.15 * chance.normal(3, 1)

    def sweep(frame: Frame) -> None:
        matrix = np.column_stack([linear, start + velocity * (frame.time - stage.seconds + 2)])
        if frame.time > stage.empty_seconds and (placed := place(beam, matrix, frame)):
            window, light = placed
            frame.picture[window] += cv2.transform(light, tint) * (gain * frame.picture[window] + glow)

    return sweep


def exposure(chance: Chance, stage: Stage) -> Effect:
    swing, rate, flicker = chance.scale(0.03, 0.35), chance.scale(0.3, 3), chance(0, 0.04) * chance.maybe(0.3)
    tint = 1 + 0.2 * chance.normal(3)

    def adapt(frame: Frame) -> None:
        change = swing * math.sin(rate * max(frame.time - stage.empty_seconds / 2, 0)) + flicker * chance(-1, 1)
        frame.picture = cv2.transform(frame.picture, np.diag(np.exp(change * tint)))

    return adapt


# Each with its share of the generated scenes.
BEHIND_ACTORS = [(foliage, 0.3), (buckle, 0.12), (water, 0.12), (headlights, 0.14)]
BEFORE_ACTORS = [(local_light, 0.25), (rain, 0.08), (insect, 0.06), (web, 0.06), (exposure, 0.25), (clock, 0.08)]
