"""Labelled clips: folders with `input.*` beside `truth.mkv`."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from chance import Array, Chance
from frame import OBJECT, SHADOW, Frame, Stage, blur

# As in src/prepare/grid.rs.
MOST_CELLS = 140_000


class Clip:
    def __init__(self, folder: Path) -> None:
        with av.open(next(folder.glob("input.*"))) as video, av.open(folder / "truth.mkv") as truth:
            stream = video.streams.video[0]
            self.fps, cell = float(stream.average_rate), 1
            while stream.width * stream.height > MOST_CELLS * cell * cell:
                cell *= 2
            size = (stream.width // cell, stream.height // cell)
            self.pictures = [
                cv2.resize(frame.to_ndarray(format="bgr24"), size, interpolation=cv2.INTER_AREA)
                for frame in video.decode(stream)
            ]
            self.truths = [
                cv2.resize(frame.to_ndarray(format="gray"), size, interpolation=cv2.INTER_NEAREST_EXACT)
                for frame in truth.decode(video=0)
            ][: len(self.pictures)]
        self.areas = np.array([np.count_nonzero(truth == OBJECT) for truth in self.truths])
        self.labelled = np.flatnonzero([(truth <= SHADOW).any() for truth in self.truths])

    def cutouts(self, chance: Chance, count: int) -> Iterator[Array]:
        """Sprites of whole objects."""
        for index in chance.generator.choice(self.labelled, count):
            is_object = (self.truths[index] == OBJECT).astype(np.uint8)
            _, labels, boxes, _ = cv2.connectedComponentsWithStats(is_object)
            for label, (x, y, width, height, area) in enumerate(boxes):
                if label and area > 500 and min(x, y, labels.shape[1] - x - width, len(labels) - y - height) > 3:
                    window = np.s_[y - 2 : y + height + 2, x - 2 : x + width + 2]
                    opacity = blur((labels[window] == label).astype(np.float32), 0.5)[..., None]
                    yield np.dstack([self.pictures[index][window] * opacity, opacity])

    def excerpt(self, chance: Chance, is_infrared: bool) -> tuple[Stage, float, Iterator[Frame]]:
        """Some seconds that are as empty as can be found, then a cut to labelled ones. Also gives a frame's seconds."""
        skip = max(1, round(self.fps * chance.scale(0.08, 0.3)))
        lead, length = int(chance(3, 6) * self.fps / skip) + 5, int(chance.scale(24, 70))
        quiet = min(
            chance.generator.choice(self.labelled, 12), key=lambda at: self.areas[max(at - 20, 0) : at + 20].max()
        )
        if chance.maybe(0.4) or self.areas[quiet] > 0.5 * self.areas[self.labelled].mean():
            quiet = 0
        # The lead-in goes to and fro if somebody is about to come.
        reach = max(int(np.argmax(np.append(self.areas[quiet:], np.inf) > 2 * self.areas[quiet] + 300)) - 1, 10)
        reach = min(reach, len(self.areas) - 1 - quiet) or 1
        indices = [quiet + abs((step * skip + reach) % (2 * reach) - reach) for step in range(lead)]
        at = max(chance.pick(self.labelled.tolist()) - chance.below(length) * skip, 0)
        for _ in range(length):
            due = self.labelled[(self.labelled > at + skip // 2) & (self.labelled <= at + skip)]
            at = due[-1] if len(due) else at + skip
            indices.append(at)
        indices = [index for index in indices if index < len(self.truths)]

        rows, columns = self.truths[0].shape
        zoom = chance.pick([1, chance.scale(0.55, 1.6), chance.scale(0.55, 1.6)])
        width, height = (int(min(side * zoom, most)) // 2 * 2 for side, most in ((columns, 320), (rows, 240)))
        left, top = chance.below(int(columns - width / zoom) + 1), chance.below(int(rows - height / zoom) + 1)
        window, size = np.s_[top : top + int(height / zoom), left : left + int(width / zoom)], (width, height)
        method, seconds = cv2.INTER_AREA if zoom < 0.75 else cv2.INTER_LINEAR, skip / self.fps
        frames = (
            Frame(
                cv2.resize(self.pictures[index][window], size, interpolation=method).astype(np.float32),
                cv2.resize(self.truths[index][window], size, interpolation=cv2.INTER_NEAREST_EXACT),
                step * seconds,
            )
            for step, index in enumerate(indices)
        )
        return Stage(width, height, lead * seconds, len(indices) * seconds, is_infrared), seconds, frames
