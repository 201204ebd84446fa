"""Plays episodes through the real pipeline, and keeps crops of what the judge was told."""

import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from chance import Array, Chance
from episodes import Episode, Studio
from frame import OBJECT, SHADOW, UNKNOWN
from network import CHANNELS, TILE

CROP = 96
FRAMES_PER_EPISODE = 12


class Lessons:
    """The newest crops. Older ones saw backgrounds that a worse judge kept."""

    def __init__(self, chance: Chance, capacity: int) -> None:
        self.chance, self.count = chance, 0
        self.inputs = np.empty((capacity, CROP, CROP, CHANNELS), np.int8)
        self.truths = np.empty((capacity, CROP, CROP), np.uint8)
        self.judged = np.empty((capacity, CROP // TILE, CROP // TILE), np.uint8)

    def batch(self, size: int) -> tuple[Array, Array, Array]:
        chosen = self.chance.generator.integers(min(self.count, len(self.inputs)), size=size)
        return self.inputs[chosen], self.judged[chosen], self.truths[chosen]

    def gather(self, studio: Studio, weights: Path, count: int) -> None:
        """Adds about `count` crops, with a judge of these `weights` deciding what the background learns."""
        goal, command = self.count + count, [str(studio.program), "play", str(weights)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as player:
            while self.count < goal:
                for lesson in self.play(player, studio.episode()):
                    self.crop(*lesson)

    def play(self, player: subprocess.Popen[bytes], episode: Episode) -> Iterator[tuple[Array, Array, Array, Array]]:
        assert player.stdin and player.stdout
        first = int(episode.empty_seconds / episode.frame_seconds) + 1
        labelled = [at for at, (_, truth) in enumerate(episode.exposures) if at >= first and truth.min() <= SHADOW]
        wanted = set(self.chance.generator.permutation(labelled)[:FRAMES_PER_EPISODE].tolist())
        for index, (picture, truth) in enumerate(episode.exposures[: max(wanted, default=-1) + 1]):
            height, width = truth.shape
            player.stdin.write(
                struct.pack("<4Id", width, height, index, index in wanted, index * episode.frame_seconds)
            )
            player.stdin.write(picture.tobytes())
            if index in wanted:
                player.stdin.flush()
                rows, columns = -(-height // TILE), -(-width // TILE)
                padded = (rows * TILE, columns * TILE)
                shake, judged, found, inputs = (
                    np.frombuffer(player.stdout.read(int(np.prod(shape))), np.int8).reshape(shape)
                    for shape in ((2,), (rows, columns), padded, (*padded, CHANNELS))
                )
                x, y = 128 + shake.astype(int)
                steadied = np.pad(truth, 128 + TILE, constant_values=UNKNOWN)[y + TILE :, x + TILE :]
                yield inputs, judged, steadied[: padded[0], : padded[1]], found

    def crop(self, inputs: Array, judged: Array, truth: Array, found: Array) -> None:
        """Keeps crops around objects, around mistakes, and around any change."""
        rows, columns = judged.shape
        span = CROP // TILE
        if min(rows, columns) < span:
            return
        is_object, is_empty = truth == OBJECT, truth <= SHADOW
        interests = [
            np.sqrt(np.sum(cells.reshape(rows, TILE, columns, TILE), (1, 3))) * judged
            for cells in (is_object, np.where(found, is_empty, is_object), is_empty)
        ]
        taken: list[tuple[int, int]] = []
        for interest in interests:
            if interest.sum() < 8:
                continue
            tile = self.chance.generator.choice(interest.size, p=interest.ravel() / interest.sum())
            top, left = (
                int(np.clip(at - 1 - self.chance.below(span - 2), 0, side - span))
                for at, side in zip(divmod(tile, columns), judged.shape, strict=True)
            )
            if all(abs(top - y) + abs(left - x) > 2 for y, x in taken):
                taken.append((top, left))
                slot, window = self.count % len(self.inputs), np.s_[top * TILE :, left * TILE :]
                self.inputs[slot], self.truths[slot] = inputs[window][:CROP, :CROP], truth[window][:CROP, :CROP]
                self.judged[slot] = judged[top : top + span, left : left + span]
                self.count += 1
