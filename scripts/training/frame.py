"""One frame in the making, and what can be laid over it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from chance import Array

# CDnet's labels. Values up to SHADOW are background, and those between it and OBJECT are not scored.
SHADOW, UNKNOWN, OBJECT = 50, 170, 255


@dataclass
class Frame:
    picture: Array  # blue, green and red as floats
    truth: Array
    time: float


@dataclass
class Stage:
    """What an effect needs to know of its episode."""

    width: int
    height: int
    empty_seconds: float
    seconds: float
    is_infrared: bool


Effect = Callable[[Frame], None]
Window = tuple[slice, slice]


def place(sprite: Array, matrix: Array, frame: Frame, margin: int = 1) -> tuple[Window, Array] | None:
    """The part of the frame that `sprite` covers under an affine `matrix`, and the sprite there."""
    height, width = sprite.shape[:2]
    corners = matrix @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    left, top = np.maximum(corners.min(1) - margin, 0).astype(int)
    right, bottom = np.minimum(corners.max(1) + margin, frame.truth.shape[::-1]).astype(int)
    if right - left < 2 or bottom - top < 2:
        return None
    moved = matrix - np.array([[0, 0, left], [0, 0, top]])
    return (slice(top, bottom), slice(left, right)), cv2.warpAffine(sprite, moved, (right - left, bottom - top))


def thrice(plane: Array) -> Array:
    return np.asarray(cv2.cvtColor(plane, cv2.COLOR_GRAY2BGR))


def blur(picture: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma))


def cover(picture: Array, sprite: Array) -> None:
    """Lays a sprite of premultiplied colour and opacity over a picture of its size."""
    picture *= thrice(1 - sprite[..., 3])
    picture += cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR)
