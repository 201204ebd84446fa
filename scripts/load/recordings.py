"""Benchmarks of `bgsubd scan` beside DVR-Scan. Each prints a table and returns whether the aim was met."""

import json
import os
import re
import subprocess
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import rig
from replay import FRAMES, Cost, timed

DVR_SCAN = "dvr-scan-headless==1.8.2.1"
# The frames of 4 Mbit/s at 25 fps, but only 10 of them a second, or DVR-Scan would take too long.
KBITS = 1600
SECONDS = int(os.environ.get("SCAN_SECONDS", "600"))


def dvr_scan_command() -> Path:
    """It gets an environment of its own, since it brings its own OpenCV."""
    folder = rig.TARGET / DVR_SCAN.replace("==", "-")
    if not (folder / "bin/dvr-scan").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", DVR_SCAN], check=True)
    return folder / "bin/dvr-scan"


def dvr_scan(recording: Path) -> tuple[Cost, list[float]]:
    """With the length of each event that it finds."""
    home = recording.parent
    # The user's own settings must not apply.
    command = ["env", f"XDG_CONFIG_HOME={home}", f"XDG_STATE_HOME={home}", dvr_scan_command(), "-q", "-i", recording]
    cost, printed = timed(lambda: subprocess.check_output([str(word) for word in command], cwd=home, text=True))
    times = [3600 * int(h) + 60 * int(m) + float(s) for h, m, s in re.findall(r"(\d+):(\d+):([\d.]+)", printed)]
    return cost, [end - start for start, end in zip(times[::2], times[1::2], strict=True)]


def scan(recording: Path) -> tuple[Cost, list[float]]:
    """With the length of each visit that it finds."""
    command = [rig.BGSUBD, "scan", recording, "--json", "-", "--clips", recording.with_name("clips")]
    cost, printed = timed(lambda: subprocess.check_output([str(word) for word in command]))
    [findings] = json.loads(printed)
    if findings["status"] == "incomplete":
        raise rig.Failure(f"the scan is incomplete: {findings['problems']}")
    return cost, [visit["end"] - visit["start"] for visit in findings["visits"]]


def compare(video: Path, footage: str) -> bool:
    """Both cut out what they find, which DVR-Scan does by default."""
    with TemporaryDirectory() as folder:
        clip = rig.clip(video, 1080, FRAMES[1080], footage, kbits=KBITS)
        recording = Path(folder, "recording.mp4")
        subprocess.run(rig.ffmpeg("-stream_loop", -1, "-i", clip, "-t", SECONDS, "-c", "copy", recording), check=True)
        results = {"DVR-Scan": dvr_scan(recording), "bgsubd": scan(recording)}
    theirs = results["DVR-Scan"][0].wall
    print(f"| {SECONDS} s, {footage} | Seconds | CPU seconds | Times as fast | Found |\n|{'---|' * 5}")
    for name, (cost, lengths) in results.items():
        found = f"{len(lengths)}, of {sum(lengths):.0f} s in all"
        print(f"| {name} | {cost.wall:.1f} | {cost.cpu:.1f} | {theirs / cost.wall:.1f} | {found} |")
    return theirs >= 4 * results["bgsubd"][0].wall


def quiet(video: Path) -> bool:
    """`scan` beside DVR-Scan, on ten minutes of 1080p in which nothing moves. The aim is a quarter of its time."""
    return compare(video, "quiet")


def busy(video: Path) -> bool:
    """`scan` beside DVR-Scan, on the video looped to ten minutes of 1080p. The aim is a quarter of its time."""
    return compare(video, "busy")
