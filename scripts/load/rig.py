"""The clips, servers and daemon that the benchmarks and the soak test work with."""

import ctypes
import hashlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
BGSUBD = Path(os.environ.get("BGSUBD", TARGET / "release/bgsubd"))
FIXTURE = ROOT / "fixtures/street/input.mp4"
FPS = 10
TOKEN = "a-token-for-the-load-scripts"
# Height to width and kbit/s.
SIZES = {180: (320, 200), 360: (640, 600), 1080: (1920, 4000), 2160: (3840, 12000)}
# What each kind of footage is made of: the video as it is, its first picture alone, or the video at night.
FOOTAGE = {
    "busy": "{scale}",
    "quiet": "trim=end_frame=1,{scale},loop=-1:1,noise=c0s=3:c0f=t",
    "noisy": "{scale},lutyuv=y=16+val/3,noise=c0s=16:c0f=t",
}

Table = Mapping[str, object]


class Failure(Exception):
    """The daemon, or something that it is measured with, did not do what it should."""


def ffmpeg(*arguments: object) -> list[str]:
    return ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]


def clip(
    video: Path, height: int, frames: int, footage: str = "busy", encoder: str = "libx264", kbits: int = 0
) -> Path:
    """`video` as a camera would send it, with a keyframe every 2 s and no B-frames. It is encoded once and kept."""
    width, rate = SIZES[height]
    filters = FOOTAGE[footage].format(scale=f"scale={width}:{height},setsar=1,format=yuv420p")
    options = f"-vf {filters},setpts=N/{FPS}/TB -r {FPS} -frames:v {frames} -an -c:v {encoder} -preset veryfast"
    options += f" -b:v {kbits or rate}k -bf 0 -g {2 * FPS}"
    if encoder == "libx265":
        options += " -x265-params log-level=none:open-gop=0"
    key = hashlib.sha256(f"{video.resolve()} {video.stat().st_mtime} {options}".encode()).hexdigest()[:12]
    path = TARGET / f"clips/{height}p-{footage}-{key}.mp4"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_stem("draft")
        # The first picture of a video that loops would never be let go.
        loops = 0 if footage == "quiet" else -1
        subprocess.run(ffmpeg("-stream_loop", loops, "-i", video, *options.split(), draft), check=True)
        draft.rename(path)
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(what: str, holds: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds} s for {what}")
        time.sleep(0.1)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program that can be started again, and is killed on leaving `running`."""

    def __init__(self, command: Sequence[object], port: int | None = None, log: Path = Path(os.devnull)) -> None:
        self.command, self.port, self.log = [str(word) for word in command], port, log
        self.child: subprocess.Popen[bytes]

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=log, stderr=log, bufsize=0)
        wait_for(f"{self.command[0]} to start", self.has_started)

    def has_started(self) -> bool:
        if self.child.poll() is not None:
            raise Failure(f"{' '.join(self.command[:2])} ended with status {self.child.returncode}")
        return self.port is None or is_listening(self.port)

    def kill(self) -> None:
        with self.child:
            self.child.kill()

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            self.start()
            yield
        finally:
            self.kill()

    def cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.child.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def status(self, key: str) -> int:
        """A number from /proc/PID/status, where memory is in KiB."""
        lines = Path(f"/proc/{self.child.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.child.pid}/fd"))


class Cameras(Process):
    """An RTSP server with one stream for each clip, which it relays without encoding."""

    def __init__(self, clips: Sequence[Path]) -> None:
        port, server = free_port(), ROOT / "tests/support/rtsp_server.py"
        streams = [f"{number}={path}" for number, path in enumerate(clips)]
        super().__init__(["/usr/bin/python3", server, f"--port={port}", f"--fps={FPS}", *streams], port)
        self.urls = [f"rtsp://127.0.0.1:{port}/{number}" for number in range(len(clips))]

    def lose_packets(self, share: float) -> None:
        assert self.child.stdin
        self.child.stdin.write(f"lose {share}\n".encode())


class Daemon(Process):
    """`bgsubd run`, with its files in `folder`."""

    def __init__(self, folder: Path, cameras: Sequence[Table], settings: str = "", options: Sequence[str] = ()) -> None:
        self.config, self.settings, self.state = folder / "bgsubd.toml", settings, folder / "state"
        super().__init__([BGSUBD, "run", "--config", self.config, *options], free_port(), folder / "log")
        (folder / "token").write_text(TOKEN)
        self.configure(cameras)

    def configure(self, cameras: Sequence[Table]) -> None:
        text = f"state_dir = 'state'\nhttp = {{ listen = '127.0.0.1:{self.port}', token_file = 'token' }}\n"
        text += self.settings
        for camera in cameras:
            text += "\n[[camera]]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in camera.items())
        self.config.write_text(text)

    def reload(self) -> None:
        self.child.send_signal(signal.SIGHUP)

    def get(self, path: str) -> bytes:
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}")
        request.add_header("Authorization", f"Bearer {TOKEN}")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=10) as answer:
            return bytes(answer.read())

    def cameras(self) -> dict[str, dict[str, Any]]:
        return {camera["name"]: camera for camera in json.loads(self.get("/api/cameras"))}


def toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {toml(part)}" for key, part in value.items()) + " }"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)
