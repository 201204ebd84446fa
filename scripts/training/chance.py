"""Seeded random numbers, colours and smooth fields."""

from collections.abc import Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")


class Chance:
    def __init__(self, seed: int) -> None:
        self.generator = np.random.default_rng(seed)

    def __call__(self, low: float = 0, high: float = 1) -> float:
        return low + (high - low) * self.generator.random()

    def scale(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return float(low * (high / low) ** self())

    def below(self, count: int) -> int:
        return int(self() * count)

    def maybe(self, probability: float) -> bool:
        return self() < probability

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.below(len(choices))]

    def normal(self, *shape: int) -> Array:
        return self.generator.standard_normal(shape, dtype=np.float32)

    def colour(self) -> Array:
        """Mostly dull, as things are."""
        level = self(8, 245) * self(0.55, 1)
        return np.asarray(np.clip(level + self.normal(3) * self.scale(2, 50), 0, 255), np.float32)

    def field(self, width: int, height: int, grain: float, stretch: float = 1) -> Array:
        """Smooth noise with a deviation of about 1, whose bumps are `grain` high and `stretch` times as wide."""
        knots = self.normal(int(height / grain) + 2, int(width / grain / stretch) + 2)
        return np.asarray(cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC))
