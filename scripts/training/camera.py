"""What a camera does to a scene: colour, darkness, noise, shake and compression."""

import functools
from collections.abc import Iterable
from fractions import Fraction

import av
import cv2
import numpy as np

from chance import Array, Chance
from frame import Frame, Stage, blur

# Y, U and V in one array, and the truth.
Exposure = tuple[Array, Array]


@functools.cache
def grain(coarseness: int, is_coloured: bool) -> Array:
    """Noise with a deviation of 1, from which each frame takes a random part."""
    chance = Chance(coarseness)
    noise = chance.normal(640, 640, 1) + 0.6 * is_coloured * blur(chance.normal(640, 640, 3), 0.6)
    noise = blur(noise, 0.3 + 0.25 * coarseness)
    return np.asarray(noise / noise.std())


def record(chance: Chance, stage: Stage, frames: Iterable[Frame], is_generated: bool) -> list[Exposure]:
    """Filmed frames have been through one camera already, so less is done to them."""
    mixing = np.eye(3)[chance.generator.permutation(3) if chance.maybe(0.4) else slice(None)]
    mixing = mixing * np.exp(0.08 * chance.normal(3, 1))
    saturation = 0 if stage.is_infrared else chance(0.4, 1.3)
    mixing = saturation * mixing + (1 - saturation) * mixing.mean(0)
    gain, lift, noise = chance(0.7, 1.25), chance(-8, 15), chance.scale(0.3, 4) * (is_generated or chance.maybe(0.4))
    if chance.maybe(0.22):
        gain, lift, noise = chance.scale(0.12, 0.7), chance(0, 20), chance.scale(1.5, 12)
    matrix = np.column_stack([gain * mixing, [lift] * 3])
    specks, shake = grain(chance.below(3), not stage.is_infrared), chance.scale(0.15, 2) * chance.maybe(0.12)
    exposures = []
    for frame in frames:
        picture, truth = cv2.transform(frame.picture, matrix), frame.truth
        if shake:
            jolt, size = np.column_stack([np.eye(2), shake * chance.normal(2)]), (stage.width, stage.height)
            picture = cv2.warpAffine(picture, jolt, size, borderMode=cv2.BORDER_REFLECT)
            truth = cv2.warpAffine(truth, jolt, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        x, y = chance.below(640 - stage.width), chance.below(640 - stage.height)
        picture = cv2.addWeighted(
            picture, 1, specks[y : y + stage.height, x : x + stage.width], noise, 0, dtype=cv2.CV_8U
        )
        exposures.append((cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), truth))
    if chance.maybe(0.65 if is_generated else 0.35):
        pictures, truths = zip(*exposures, strict=True)
        return list(zip(compress(chance, stage, pictures), truths, strict=True))
    return exposures


def compress(chance: Chance, stage: Stage, pictures: Iterable[Array]) -> list[Array]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = stage.width, stage.height, "yuv420p"
    encoder.time_base, encoder.gop_size = Fraction(1, 25), int(chance.scale(8, 100))
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"crf": str(int(chance(16, 35))), "preset": "superfast", "tune": "zerolatency"}
    packets = []
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, format="yuv420p")
        frame.pts = index
        packets += encoder.encode(frame)
    return [
        frame.to_ndarray() for packet in [*packets, *encoder.encode(None), None] for frame in decoder.decode(packet)
    ]
