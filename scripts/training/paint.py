"""Generated backgrounds, and the poses of generated people, animals and vehicles."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from chance import Array, Chance
from frame import blur, thrice

Point = tuple[float, float]
# The part of a vehicle that may shine.
LAMP = 5


def backdrop(chance: Chance, width: int, height: int) -> Array:
    """Shapes of all sizes that hide each other, which gives the statistics of real pictures."""
    base, largest = chance.colour(), chance(20, 150)
    picture = np.zeros((height, width, 3), np.float32) + base
    for radius in np.sort(largest * chance.generator.random(int(chance.scale(15, 400))) ** chance(2, 6) + 2)[::-1]:
        colour, kind = (base + chance() * (chance.colour() - base)).tolist(), chance()
        centre = (chance.below(width), chance.below(height))
        sides = (int(radius * chance(0.3, 2)) + 1, int(radius * chance(0.3, 2)) + 1)
        if kind < 0.5:
            corners = cv2.boxPoints((centre, sides, chance.pick([0, 0, chance(0, 90)])))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), colour)
        elif kind < 0.75:
            cv2.ellipse(picture, centre, (sides[0] // 2, sides[1] // 2), chance(0, 180), 0, 360, colour, -1)
        else:
            cv2.line(picture, centre, (chance.below(width), chance.below(height)), colour, 1 + chance.below(3))
    if chance.maybe(0.5):
        ground = picture[int(height * chance(0.2, 0.6)) :]
        ground += chance(0.7, 1) * (chance.colour() - ground)
    rough = chance.field(width, height, 70) > chance(-1, 1)
    grain = chance.field(width, height, chance(1, 3)) * (chance.scale(0.005, 0.08) + chance(0, 0.25) * rough)
    picture *= thrice((1 + 0.12 * chance.field(width, height, 70) + grain).astype(np.float32))
    return np.clip(blur(picture, chance(0.4, 0.9)), 0, 255)


class Sketch:
    """A map of numbered parts. Lengths are in heights of the figure, right of and above its feet."""

    def __init__(self, height: int, half_width: float) -> None:
        self.unit = height
        self.parts = np.zeros((int(1.1 * height) + 2, int(2 * half_width * height) + 4), np.uint8)

    def points(self, points: tuple[Point, ...]) -> Array:
        rows, columns = self.parts.shape
        return np.array([(columns / 2 + x * self.unit, rows - 2 - y * self.unit) for x, y in points], np.int32)

    def limb(self, part: int, thickness: float, *points: Point) -> None:
        cv2.polylines(self.parts, [self.points(points)], False, part, max(1, round(thickness * self.unit)))

    def slab(self, part: int, *points: Point) -> None:
        cv2.fillPoly(self.parts, [self.points(points)], part)

    def oval(self, part: int, centre: Point, radii: Point) -> None:
        axes = [max(1, round(radius * self.unit)) for radius in radii]
        cv2.ellipse(self.parts, self.points((centre,))[0].tolist(), axes, 0, 0, 360, part, -1)


def person(chance: Chance, height: int) -> list[Array]:
    width, stride, leg, lean = chance(0.12, 0.26), chance(0, 0.24), chance(0.06, 0.11), chance(-0.06, 0.06)
    has_coat, has_bag, reach = chance.maybe(0.25), chance.maybe(0.25), chance.pick([0, 0, 0, chance(0, 0.3)])
    poses = []
    for phase in (0.1, 0.6, 1, 0.6):
        sketch, swing = Sketch(height, 0.55), stride * phase
        for side in (-1, 1):
            hip = side * width / 5
            sketch.limb(1, leg, (hip, 0.48), (hip + 0.5 * side * swing + 0.02, 0.26), (hip + side * swing, 0.06))
            sketch.oval(4, (hip + side * swing + 0.015, 0.025), (0.055, 0.025))
            hand = (side * (width / 2 + 0.6 * swing) + reach, 0.47 + reach)
            sketch.limb(2, 0.055, (lean + side * width / 2, 0.78), (side * (width / 2 + 0.03), 0.62), hand)
            sketch.oval(3, hand, (0.025, 0.03))
        sketch.limb(2, width, (lean, 0.83 - width / 2), (0, 0.4 if has_coat else 0.56))
        sketch.oval(4, (1.3 * lean, 0.93), (0.056, 0.068))
        sketch.oval(3, (1.3 * lean + 0.012, 0.895), (0.044, 0.062))
        if has_bag:
            sketch.oval(5, (-width * 0.8, 0.4 + stride), (0.08, 0.11))
        poses.append(sketch.parts)
    return poses


def animal(chance: Chance, height: int) -> list[Array]:
    length, girth, leg, head = chance(0.3, 0.7), chance(0.3, 0.6), chance(0.05, 0.14), chance(0.4, 0.9)
    back, tail, poses = chance(girth / 2 + 0.08, 0.65), chance(0.1, 0.9), []
    for phase in (0, 0.6, 1, 0.6):
        sketch = Sketch(height, 1.35)
        for x in (-length, length):
            for side in (-1, 1):
                sketch.limb(1, leg, (0.8 * x, back), (0.8 * x + side * 0.16 * phase, leg / 2))
        sketch.limb(1, girth, (-0.7 * length, back), (0.7 * length, back))
        sketch.limb(1, 0.18, (length, back), (length + 0.22, head), (length + 0.38, head - 0.06))
        sketch.limb(1, 0.06, (-length, back), (-length - 0.45, tail))
        poses.append(sketch.parts)
    return poses


def vehicle(chance: Chance, height: int) -> list[Array]:
    half, waist, sketch = chance(0.5, 1.5), chance(0.45, 0.7), Sketch(height, 1.6)
    front, rear, tilt = chance(0.3, 0.95) * half, -chance(0.4, 1) * half, chance(0, 0.12)
    sketch.slab(1, (-half, 0.1), (half, 0.1 + tilt), (half, waist), (front, 1), (rear, 1 - tilt), (-half, waist))
    sketch.slab(2, (-0.8 * half, waist), (0.75 * half, waist), (0.85 * front, 0.92), (0.85 * rear, 0.9 - tilt))
    sketch.limb(4, 0.08, (-0.9 * half, 0.13), (0.9 * half, 0.13 + tilt))
    for side in (-1, 1):
        sketch.oval(4, (side * 0.65 * half, 0.16), (0.16 * min(1, half * half), 0.16))
        sketch.oval(LAMP, (side * 0.8 * half, 0.4), (0.09, 0.05))
    return [sketch.parts]


def thing(chance: Chance, height: int) -> list[Array]:
    """A parcel, a door, somebody crouching, the side of a lorry."""
    sketch = Sketch(height, 0.85)
    for part in range(1, 2 + chance.below(4)):
        x, half, top = chance(-0.3, 0.3), chance(0.15, 0.5), chance(0.4, 1)
        if chance.maybe(0.5):
            sketch.slab(
                part, (x - half, 0), (x + half, chance(0, 0.2)), (x + half, top * chance(0.8, 1)), (x - half, top)
            )
        else:
            sketch.oval(part, (x, top / 2), (half, top / 2))
    return [sketch.parts]


Shape = Callable[[Chance, int], list[Array]]


def dress(chance: Chance, shape: Shape, height: float, palette: Array) -> list[Array]:
    """Sprites of premultiplied colour and opacity, with the parts in the colours of `palette`."""
    zoom = 2 if height < 100 else 1
    poses = shape(chance, math.ceil(height * zoom))
    rows, columns = poses[0].shape
    folds = chance.field(columns, rows, zoom * height * chance.scale(0.03, 0.4) + 1, chance.scale(0.3, 2))
    shading = 1 + folds * chance.scale(0.02, 0.25) + chance.field(columns, rows, 2 * zoom) * chance.scale(0.005, 0.1)
    softness, sprites = chance(0.3, 0.9), []
    for parts in poses:
        sprite = np.dstack([np.maximum(palette[parts] * shading[..., None], 0), np.ones_like(shading)])
        sprite *= (parts > 0)[..., None]
        sprites.append(blur(cv2.resize(sprite, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA), softness))
    return sprites
