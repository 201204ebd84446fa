"""Times `Subtractor.apply` beside MOG2's on the same BGR arrays, on one thread. The status is 1 if an aim is missed.

scripts/python release clients/python/benchmarks/beside_mog2.py [VIDEO]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bgsubd
import cv2

FIXTURE = Path(__file__).parents[3] / "fixtures/street/input.mp4"
# Each size, and how many times as fast as MOG2 is aimed for.
AIMS = {(1920, 1080): 6, (640, 360): 4}
MOST_FRAMES = 240
ROUNDS = 3


def read(video: Path, size: tuple[int, int]) -> tuple[list[Any], float]:
    capture = cv2.VideoCapture(str(video))
    frames: list[Any] = []
    while len(frames) < MOST_FRAMES and (frame := capture.read()[1]) is not None:
        frames.append(cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC))
    if not frames:
        sys.exit(f"cannot read {video}")
    return frames, capture.get(cv2.CAP_PROP_FPS)


def milliseconds(apply: Callable[[Any], object], frames: list[Any]) -> float:
    started = time.thread_time()
    for frame in frames:
        apply(frame)
    return 1000 * (time.thread_time() - started) / len(frames)


def main() -> None:
    video = Path(sys.argv[1]) if sys.argv[1:] else FIXTURE
    cv2.setNumThreads(1)
    print(f"CPU ms a frame, the best of {ROUNDS} runs, beside OpenCV {cv2.__version__}.\n")
    print("| Size | MOG2 | bgsubd | Times as fast |\n|---|--:|--:|--:|")
    is_met = True
    for (width, height), aim in AIMS.items():
        frames, fps = read(video, (width, height))
        rounds = [(cv2.createBackgroundSubtractorMOG2().apply, bgsubd.Subtractor(fps=fps).apply) for _ in range(ROUNDS)]
        times = [(milliseconds(mog2, frames), milliseconds(fused, frames)) for mog2, fused in rounds]
        theirs, ours = map(min, zip(*times, strict=True))
        print(f"| {width}x{height} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} |", flush=True)
        is_met &= theirs >= aim * ours
    sys.exit(0 if is_met else "\nMissed")


if __name__ == "__main__":
    main()
