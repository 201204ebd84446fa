"""Benchmarks of `bgsubd run` on live cameras. Each prints a table and returns whether the aim was met."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import rig
from replay import FRAMES

MAX_CAMERAS = 128
# Long enough for the first learning to be over.
SETTLING_SECONDS = 4
HEADER = "| Cameras | % of a core | For each | Peak MB | Dropped | Slowest, fps | Server, % |\n|" + "---|" * 7


@dataclass
class Load:
    cores_each: float
    megabytes: float
    holds: bool


@contextmanager
def watching(urls: Sequence[str], caps: rig.Table, settings: str = "") -> Iterator[rig.Daemon]:
    with TemporaryDirectory() as folder:
        tables = [{"name": f"c{n}", "source": url, **caps} for n, url in enumerate(urls)]
        daemon = rig.Daemon(Path(folder), tables, settings)
        with daemon.running():
            rig.wait_for("every camera", lambda: all(camera["frames"] for camera in daemon.cameras().values()), 60)
            yield daemon


def cores_used(processes: Sequence[rig.Process], seconds: float) -> list[float]:
    before, started = [process.cpu_seconds() for process in processes], time.monotonic()
    time.sleep(seconds)
    taken = time.monotonic() - started
    return [(process.cpu_seconds() - then) / taken for process, then in zip(processes, before, strict=True)]


def measure(video: Path, height: int, count: int, seconds: float, from_files: bool = False) -> Load:
    """Prints a row. A load holds if no frame is dropped from the start on, and no camera falls behind."""
    clip = rig.clip(video, height, FRAMES[height])
    server = rig.Cameras([clip] * count)
    with server.running(), watching([str(clip)] * count if from_files else server.urls, {}) as daemon:
        time.sleep(SETTLING_SECONDS)
        before, started = daemon.cameras(), time.monotonic()
        cores, server_cores = cores_used([daemon, server], seconds)
        after, taken = daemon.cameras(), time.monotonic() - started
        megabytes = daemon.status("VmHWM") * 1024 / 1e6
    dropped = sum(camera["dropped"] for camera in after.values())
    fewest = min(after[name]["frames"] - before[name]["frames"] for name in after)
    print(
        f"| {count} {'files ' * from_files}at {height}p | {100 * cores:.1f} | {100 * cores / count:.2f} "
        f"| {megabytes:.0f} | {dropped} | {fewest / taken:.1f} | {100 * server_cores:.0f} |",
        flush=True,
    )
    # Three frames may be on their way.
    return Load(cores / count, megabytes, dropped == 0 and fewest >= rig.FPS * taken - 3)


def cameras(video: Path) -> bool:
    """1 to 32 cameras at 360p, and 8 at 1080p. The aims: no drop, linear cost to within 20 %, and under 800 MB."""
    print(HEADER)
    small = [measure(video, 360, count, 20 if count == 32 else 6) for count in (1, 4, 16, 32)]
    large = measure(video, 1080, 8, 20)
    is_linear = all(load.cores_each <= 1.2 * small[0].cores_each for load in small)
    return all(load.holds for load in [*small, large]) and small[-1].megabytes < 800 and is_linear


def crowd(video: Path) -> bool:
    """64 RTSP cameras, and then 96 looping files, at 360p. The aims: no drop, and under 1 GB."""
    print(HEADER)
    loads = [measure(video, 360, 64, 15), measure(video, 360, 96, 15, from_files=True)]
    return all(load.holds and load.megabytes < 1000 for load in loads)


def outage(video: Path) -> bool:
    """How soon a frozen or killed server is reported, and its camera is back. The aim is 5 s for each."""
    server = rig.Cameras([rig.clip(video, 360, FRAMES[360])])
    faults: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
        "frozen": (lambda: server.child.send_signal(signal.SIGSTOP), lambda: server.child.send_signal(signal.SIGCONT)),
        "killed": (server.kill, server.start),
    }
    print("| Server | Seconds until reported | Seconds until back |\n|---|---|---|")
    slowest = 0.0
    with server.running(), watching(server.urls, {}) as daemon:

        def seconds_until(is_ready: bool) -> float:
            started = time.monotonic()
            rig.wait_for("the camera", lambda: (daemon.cameras()["c0"]["state"] == "ready") == is_ready)
            return time.monotonic() - started

        for name, (harm, mend) in faults.items():
            seconds_until(is_ready=True)
            harm()
            reported = seconds_until(is_ready=False)
            # Long enough for the slowest retries.
            time.sleep(SETTLING_SECONDS)
            mend()
            back = seconds_until(is_ready=True)
            print(f"| {name} | {reported:.1f} | {back:.1f} |", flush=True)
            slowest = max(slowest, reported, back)
    return slowest < 5


def most(video: Path) -> bool:
    """The most cameras that hold for 10 s, at each size, found by halving."""
    print(HEADER)
    found = {}
    for height, step, too_many in [(360, 8, MAX_CAMERAS + 8), (1080, 2, 64)]:
        held = 0
        while too_many - held > step:
            count = (held + too_many) // (2 * step) * step
            held, too_many = (count, too_many) if measure(video, height, count, 10).holds else (held, count)
        found[height] = held
    print("\nThe most that held: " + ", ".join(f"{count} at {height}p" for height, count in found.items()))
    return found[360] >= 32 and found[1080] >= 8


def capped(video: Path) -> bool:
    """A 1080p camera analysed at 360p and 5 fps, beside FFmpeg decoding it. The aim is at most 1.15 times the CPU."""
    server = rig.Cameras([rig.clip(video, 1080, FRAMES[1080])] * 3)
    options = ["-threads", "1", "-rtsp_transport", "tcp", "-i", server.urls[0], "-f", "null", "-"]
    decoder = rig.Process(rig.ffmpeg(*options))
    with ExitStack() as stack:
        stack.enter_context(server.running())
        stack.enter_context(decoder.running())
        idle = stack.enter_context(watching(server.urls[1:2], {"max_height": 32, "max_fps": 0.1}))
        daemon = stack.enter_context(watching(server.urls[2:], {"max_height": 360, "max_fps": 5}))
        time.sleep(SETTLING_SECONDS)
        # Once round the clip, so that all three see the same frames.
        cores = cores_used([decoder, idle, daemon], FRAMES[1080] / rig.FPS)
    decoding = min(cores[:2])
    print("| | % of a core | Times the cheaper decoding |\n|---|---|---|")
    for name, used in zip(["FFmpeg, decoding", "bgsubd, decoding", "bgsubd, capped"], cores, strict=True):
        print(f"| {name} | {100 * used:.2f} | {used / decoding:.2f} |")
    return cores[2] <= 1.15 * decoding


def clips(video: Path) -> bool:
    """What it adds to a camera to copy a clip from a 4 Mbit/s main stream. The aims: 1 % of a core, and 15 MB."""
    small, main, seconds = rig.clip(video, 360, FRAMES[360]), rig.clip(video, 1080, FRAMES[1080]), 60
    server = rig.Cameras([small, small, main])
    recording = {"clips": True, "clip_source": server.urls[2], "visit_gap_seconds": seconds}
    with (
        server.running(),
        watching(server.urls[:1], {"visit_gap_seconds": seconds}) as plain,
        watching(server.urls[1:2], recording, f"clips.max_seconds = {seconds}") as daemon,
    ):
        rig.wait_for("a visit", lambda: list(daemon.state.glob("clips/*.mp4")))
        # The clip began before the visit, so finishing it is charged too.
        cores = cores_used([plain, daemon], seconds)
        megabytes = [process.status("VmHWM") * 1024 / 1e6 for process in (plain, daemon)]
        written = b"".join(path.read_bytes() for path in daemon.state.glob("clips/*.mp4"))
    if b"mvex" in written[:4096] or len(written) < 0.9 * main.stat().st_size * seconds * rig.FPS / FRAMES[1080]:
        raise rig.Failure("the clip is not complete")
    print(f"A clip of {seconds} s and {len(written) / 1e6:.1f} MB.\n\n| | % of a core | Peak MB |\n|---|---|---|")
    added = cores[1] - cores[0], megabytes[1] - megabytes[0]
    rows = [*zip(cores, megabytes, strict=True), added]
    for name, (used, peak) in zip(["Without clips", "With clips", "Added"], rows, strict=True):
        print(f"| {name} | {100 * used:.2f} | {peak:.1f} |")
    return added[0] <= 0.01 and added[1] <= 15
