"""Benchmarks of `bgsubd segment`. Each prints a table and returns whether the aim was met."""

import re
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import rig

# Height to the number of frames, which keeps each run to a few seconds.
FRAMES = {360: 600, 1080: 300, 2160: 80}
LOSSLESS = {"Y4M into a pipe": "-", "Y4M file": "masks.y4m", "Matroska": "masks.mkv", "PNG folder": "masks/"}

Result = TypeVar("Result")


@dataclass
class Cost:
    cpu: float
    wall: float


def timed(work: Callable[[], Result]) -> tuple[Cost, Result]:
    """The CPU time is that of the programs which `work` waits for."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    result = work()
    wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall), result


def run(command: Sequence[object], feeder: Sequence[object] = ("true",)) -> Cost:
    """Runs `feeder | command | cat` in an empty folder, and gives the seconds of the command alone."""
    words, pipe = [str(word) for word in command], subprocess.PIPE
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen([str(word) for word in feeder], stdout=pipe) as source,
        subprocess.Popen("cat", stdin=pipe, stdout=subprocess.DEVNULL) as sink,
    ):
        return timed(lambda: subprocess.run(words, cwd=folder, stdin=source.stdout, stdout=sink.stdin, check=True))[0]


def best_of_three(*command: object) -> Cost:
    costs = [run(command) for _ in range(3)]
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))


def decoding(clip: Path) -> list[str]:
    return rig.ffmpeg("-threads", 1, "-i", clip, "-f", "null", "-")


def opencv_cpu_seconds(clip: Path) -> float:
    """`VideoCapture` and MOG2 with their defaults. Starting Python and loading OpenCV are not charged."""
    import cv2

    cv2.setNumThreads(1)
    started = time.process_time()
    capture, model = cv2.VideoCapture(str(clip)), cv2.createBackgroundSubtractorMOG2()
    found, frame = capture.read()
    mask = None
    while found:
        mask = model.apply(frame, mask)
        found, frame = capture.read(frame)
    if mask is None:
        raise rig.Failure(f"OpenCV cannot read {clip}")
    return time.process_time() - started


def peer(video: Path) -> bool:
    """1080p H.264 to masks, beside OpenCV's capture and MOG2. The aim is a quarter of its CPU time."""
    print("CPU ms a frame, and times as fast as OpenCV.\n")
    print("| kbit a frame | OpenCV | bgsubd | Decoding alone |\n|---|---|---|---|")
    ratios = []
    # The frames of 4 Mbit/s at 25 and at 10 fps.
    for kbits in (1600, 4000):
        clip = rig.clip(video, 1080, FRAMES[1080], kbits=kbits)
        theirs = min(opencv_cpu_seconds(clip) for _ in range(2))
        ours = best_of_three(rig.BGSUBD, "segment", clip, "--masks", "-").cpu
        costs = (theirs, ours, best_of_three(*decoding(clip)).cpu)
        cells = (f"{1000 * seconds / FRAMES[1080]:.1f} ({theirs / seconds:.1f}x)" for seconds in costs)
        print(f"| {kbits // rig.FPS} | {' | '.join(cells)} |", flush=True)
        ratios.append(theirs / ours)
    return min(ratios) >= 4


def outputs(video: Path) -> bool:
    """What each output adds to `segment`. The aim is that no lossless one doubles its CPU or wall time."""
    options = {name: ("--masks", out) for name, out in LOSSLESS.items()}
    options |= {"Events": ("--events", "events.jsonl"), "Overlay": ("--overlay", "overlay.mp4")}
    print("Times the CPU / wall time of a run with no output.\n")
    print(f"| | {' | '.join(options)} |\n|---|{'---|' * len(options)}")
    worst = 0.0
    for height, frames in FRAMES.items():
        command = (rig.BGSUBD, "segment", rig.clip(video, height, frames))
        plain, row = best_of_three(*command), f"| {height}p |"
        for name, option in options.items():
            cost = best_of_three(*command, *option)
            cpu, wall = cost.cpu / plain.cpu, cost.wall / plain.wall
            row += f" {cpu:.2f} / {wall:.2f} |"
            worst = max(worst, cpu, wall) if name in LOSSLESS else worst
        print(row, flush=True)
    return worst <= 2


def models(video: Path) -> bool:
    """`segment` with each of our models, at each size, on each kind of footage."""
    usage = subprocess.run([rig.BGSUBD, "segment", "--model"], capture_output=True, text=True).stderr
    names = [name for name in re.findall(r"values: (.*)\]", usage)[0].split(", ") if not name.startswith("opencv")]
    print("CPU ns a pixel, with decoding and start-up.\n")
    print(f"| | Decoding alone | {' | '.join(names)} |\n|---|---|{'---|' * len(names)}")
    for height, frames in FRAMES.items():
        for footage in rig.FOOTAGE:
            clip, pixels = rig.clip(video, height, frames, footage), frames * height * rig.SIZES[height][0]
            commands: list[Sequence[object]] = [(rig.BGSUBD, "segment", clip, "--model", name) for name in names]
            cells = (f"{1e9 * run(command).cpu / pixels:.1f}" for command in [decoding(clip), *commands])
            print(f"| {height}p {footage} | {' | '.join(cells)} |", flush=True)
    return True


def inputs(video: Path) -> bool:
    """`segment` on each kind of input."""
    kinds = {
        "H.264": ("in.mp4", "-c copy"),
        "H.265": ("in.mp4", "-c:v libx265 -preset ultrafast -x265-params log-level=none"),
        "MJPEG 4:2:2": ("in.avi", "-c:v mjpeg -pix_fmt yuvj422p -q:v 5"),
        "JPEG folder": ("%d.jpg", "-q:v 5"),
        "PNG folder": ("%d.png", "-compression_level 1"),
        "Y4M from a pipe": ("in.y4m", ""),
    }
    print("CPU ns a pixel, with decoding and start-up.\n")
    print(f"| | {' | '.join(kinds)} |\n|---|{'---|' * len(kinds)}")
    for height, frames in FRAMES.items():
        clip, frames, row = rig.clip(video, height, frames), frames // 3, f"| {height}p |"
        for name, options in kinds.values():
            with TemporaryDirectory() as folder:
                path = Path(folder, name)
                subprocess.run(rig.ffmpeg("-i", clip, "-frames:v", frames, *options.split(), path), check=True)
                if path.suffix == ".y4m":
                    cost = run((rig.BGSUBD, "segment", "-"), feeder=("cat", path))
                else:
                    cost = run((rig.BGSUBD, "segment", folder if "%" in name else path))
            row += f" {1e9 * cost.cpu / (frames * height * rig.SIZES[height][0]):.1f} |"
        print(row, flush=True)
    return True
