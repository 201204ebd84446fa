"""Runs 8 cameras through rounds of faults, and checks that the daemon comes out of each round as it went in."""

import argparse
import collections
import errno
import json
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import rig
from rig import Failure, wait_for

FAULT_SECONDS = 6
# Fewer cannot tell growth from warming up.
LEAST_ROUNDS = 4
# Pictures and searches borrow threads from a pool, and give them back when idle.
SPARE_THREADS = 3
SPARE_DESCRIPTORS = 2
SPARE_MEMORY = 1.1
# Of the clips and of the history, so that both are pruned.
CAP_MEGABYTES = 8
PICTURES = ["frame.jpg", "overlay.jpg", "background.jpg", "mask.png"]


@dataclass
class Sample:
    megabytes: float
    threads: int
    descriptors: int


class Soak:
    def __init__(self, folder: Path) -> None:
        h264, h265 = (rig.clip(rig.FIXTURE, 180, 200, encoder=encoder) for encoder in ("libx264", "libx265"))
        resizing = folder / "resizing.h264"
        for part in (h264, rig.clip(rig.FIXTURE, 360, 100)):
            with resizing.open("ab") as out:
                subprocess.run(rig.ffmpeg("-i", part, "-c", "copy", "-f", "h264", "-"), stdout=out, check=True)
        self.servers = [rig.Cameras(clips) for clips in ([h264, h264, h265, resizing], [h265, h264, h264, h264])]
        zones = [{"name": "left", "polygon": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}]
        common = {"zone": zones, "clips": True, "visit_gap_seconds": 1}
        self.cameras: list[rig.Table] = [
            {"name": f"c{number}", "source": url, "transport": ["tcp", "udp"][number % 2], **common}
            for number, url in enumerate(url for server in self.servers for url in server.urls)
        ]
        # The clips of one camera are encoded, and those of another come from a second stream.
        self.cameras[1] = {**self.cameras[1], "privacy": [{"polygon": [[0, 0], [0.2, 0], [0, 0.2]]}]}
        self.cameras[5] = {**self.cameras[5], "clip_source": self.servers[1].urls[2]}
        port = rig.free_port()
        (folder / "mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nuser root\n")
        mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.broker = rig.Process([mosquitto, "-c", folder / "mosquitto.conf"], port)
        self.events = folder / "events.jsonl"
        settings = f"save_interval_minutes = 0.05\nmqtt = {{ host = '127.0.0.1', port = {port} }}\n"
        settings += f"clips.max_megabytes = {CAP_MEGABYTES}\nhistory.max_megabytes = {CAP_MEGABYTES}\n"
        # It takes connections, and never answers.
        self.silent = socket.create_server(("127.0.0.1", 0))
        for target in (f"url = 'http://127.0.0.1:{self.silent.getsockname()[1]}/'", "command = ['sleep', '600']"):
            settings += f"[[hook]]\n{target}\nevents = ['visit_start', 'visit_end', 'motion_start']\n"
        self.daemon = rig.Daemon(folder, self.cameras, settings, ["--events", str(self.events)])
        self.round = 0

    def pick_server(self) -> tuple[rig.Cameras, list[str]]:
        """This round's victim, and the cameras on the other server."""
        server = self.servers[self.round % 2]
        return server, [str(camera["name"]) for camera in self.cameras if camera["source"] not in server.urls]

    def expect_frames(self, names: Sequence[str] = (), seconds: float = FAULT_SECONDS) -> None:
        """Waits, and checks that these cameras, or all, went on meanwhile at half their rate or more."""
        before = self.daemon.cameras()
        time.sleep(seconds)
        after = self.daemon.cameras()
        for name in names or after:
            if (frames := after[name]["frames"] - before[name]["frames"]) < seconds * rig.FPS / 2:
                raise Failure(f"{name} gave {frames} frames in {seconds} s, and is {after[name]['state']}")
        self.daemon.get("/healthz")

    def expect_outage(self, others: Sequence[str]) -> None:
        self.expect_frames(others)
        for name, camera in self.daemon.cameras().items():
            if name not in others and camera["state"] not in ("stalled", "offline"):
                raise Failure(f"{name} is {camera['state']}, although its server has gone")

    def server_frozen(self) -> None:
        server, others = self.pick_server()
        server.child.send_signal(signal.SIGSTOP)
        self.expect_outage(others)
        server.child.send_signal(signal.SIGCONT)

    def server_killed(self) -> None:
        server, others = self.pick_server()
        server.kill()
        self.expect_outage(others)
        server.start()

    def packets_lost(self) -> None:
        server, others = self.pick_server()
        server.lose_packets(0.05)
        self.expect_frames(others)
        server.lose_packets(0)

    def broker_restarted(self) -> None:
        self.broker.kill()
        self.expect_frames()
        self.broker.start()
        listen = f"mosquitto_sub -h 127.0.0.1 -p {self.broker.port} -t bgsubd/# -C 1 -W 40".split()
        if subprocess.run(listen, capture_output=True).returncode:
            raise Failure("nothing was published after the broker came back")

    def clients_stuck(self) -> None:
        head = f"HTTP/1.1\r\nHost: 127.0.0.1:{self.daemon.port}\r\nAuthorization: Bearer {rig.TOKEN}\r\n"
        upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        upgrade += f"Sec-WebSocket-Key: {'A' * 22}==\r\n"
        requests = [f"GET /api/events {head}\r\n", "GET /api/cam"]
        for name in self.daemon.cameras():
            requests.append(f"GET /api/cameras/{name}/masks {head}{upgrade}\r\n")
            requests.append("".join(f"GET /api/cameras/{name}/{picture} {head}\r\n" for picture in PICTURES) * 5)
        with ExitStack() as stack:
            for request in requests:
                client = stack.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                client.connect(("127.0.0.1", self.daemon.port))
                client.sendall(request.encode())
            for name in self.daemon.cameras():
                client = stack.enter_context(socket.socket(socket.AF_UNIX))
                client.connect(str(self.daemon.state / "masks.sock"))
                client.sendall(f"{name}\n".encode() * 1000)
            self.expect_frames()

    def reloaded(self) -> None:
        first, second, third, *untouched, _removed = self.cameras
        changed = [{**first, "sensitivity": 70, "zone": []}, {**second, "model": "gmm"}, {**third, "max_height": 90}]
        for cameras in ([*changed, *untouched], [{"name": "has no source"}], self.cameras):
            self.daemon.configure(cameras)
            self.daemon.reload()
            self.expect_frames([str(camera["name"]) for camera in untouched], FAULT_SECONDS / 2)

    def disk_full(self) -> None:
        filler = self.daemon.state / "filler"
        try:
            with filler.open("wb", buffering=0) as out:
                while True:
                    out.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        self.expect_frames()
        filler.unlink()

    def recover(self) -> None:
        def all_stream() -> bool:
            states = [camera["state"] for camera in self.daemon.cameras().values()]
            return len(states) == len(self.cameras) and all(state in ("learning", "ready") for state in states)

        wait_for("every camera to be back", all_stream)

    def play_round(self) -> Sample:
        faults: list[Callable[[], None]] = [self.clients_stuck, self.disk_full, self.reloaded, self.server_frozen]
        for fault in [*faults, self.broker_restarted, self.server_killed, self.packets_lost]:
            try:
                fault()
                self.recover()
            except (Failure, OSError) as error:
                raise Failure(f"round {self.round + 1}, {fault.__name__}: {error}") from error
        self.round += 1
        self.expect_frames(seconds=3)
        for picture in PICTURES:
            self.daemon.get(f"/api/cameras/c0/{picture}")
        daemon = self.daemon
        # A clip is open while its visit lasts.
        descriptors = daemon.descriptors() - sum(camera["visit"] is not None for camera in daemon.cameras().values())
        return Sample(daemon.status("RssAnon") * 1024 / 1e6, daemon.status("Threads"), descriptors)

    def run(self, minutes: float) -> None:
        samples: list[Sample] = []
        with ExitStack() as stack:
            self.daemon.state.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "soak", self.daemon.state], check=True)
            stack.callback(lambda: subprocess.run(["umount", self.daemon.state]))
            for process in [*self.servers, self.broker, self.daemon]:
                stack.enter_context(process.running())
            self.recover()
            started = time.monotonic()
            while time.monotonic() - started < 60 * minutes or len(samples) < LEAST_ROUNDS:
                samples.append(last := self.play_round())
                print(
                    f"round {self.round}, {(time.monotonic() - started) / 60:.1f} min: {last.megabytes:.1f} MB, "
                    f"{last.threads} threads, {last.descriptors} descriptors",
                    flush=True,
                )
            self.check_clips()
            self.check_hooks()
            self.daemon.child.terminate()
            wait_for("the daemon to stop", lambda: self.daemon.child.poll() is not None, 2)
        log = self.daemon.log.read_text()
        if self.daemon.child.returncode or "panicked" in log or "crashed" in log:
            raise Failure(f"the daemon crashed or failed, and ended with status {self.daemon.child.returncode}")
        self.check_events()
        check_flat(samples)

    def check_clips(self) -> None:
        visits = json.loads(self.daemon.get("/api/visits?limit=1000"))
        newest = {visit["camera"]: visit["id"] for visit in reversed(visits) if visit["has_clip"] and visit["end"]}
        if len(newest) < len(self.cameras):
            raise Failure(f"only {sorted(newest)} have clips")
        copy = self.events.with_name("clip.mp4")
        for camera, visit in newest.items():
            copy.write_bytes(self.daemon.get(f"/api/visits/{visit}/clip.mp4"))
            if subprocess.run(rig.ffmpeg("-i", copy, "-f", "null", "-"), capture_output=True).returncode:
                raise Failure(f"the newest clip of {camera} does not play")
        megabytes = sum(clip.stat().st_size for clip in (self.daemon.state / "clips").iterdir()) / 1e6
        if megabytes > 1.5 * CAP_MEGABYTES:
            raise Failure(f"the clips take {megabytes:.1f} MB")
        print(f"{sum(visit['has_clip'] for visit in visits)} clips are kept, in {megabytes:.1f} MB")

    def check_hooks(self) -> None:
        for hook in json.loads(self.daemon.get("/api/hooks")):
            if not (hook["failed"] and hook["dropped"] and hook["problem"]):
                raise Failure(f"a hook that hangs does not show it: {hook}")

    def check_events(self) -> None:
        events = [json.loads(line) for line in self.events.read_text().splitlines()]
        under_way: set[tuple[str, str, str | None]] = set()
        for event in (event for event in events if event["type"].endswith(("_start", "_end"))):
            place = (event["type"].split("_")[0], event["camera"], event["zone"])
            if (place in under_way) == event["type"].endswith("_start"):
                raise Failure(f"out of turn: {event}")
            under_way ^= {place}
        if under_way:
            raise Failure(f"never ended: {under_way}")
        if len({event["camera"] for event in events if event["type"] == "motion_start"}) < len(self.cameras):
            raise Failure("a camera saw no motion at all")
        if not any(event.get("cause") == "size" for event in events):
            raise Failure("no change of size was seen")
        print(", ".join(f"{n} {kind}" for kind, n in collections.Counter(event["type"] for event in events).items()))


def check_flat(samples: Sequence[Sample]) -> None:
    """Compares the last quarter of the rounds with the second. The first fills caches and pools."""
    quarter = len(samples) // 4
    early, late = (
        Sample(
            statistics.median(sample.megabytes for sample in part),
            min(sample.threads for sample in part),
            min(sample.descriptors for sample in part),
        )
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    print(f"second quarter: {early}\nlast quarter:   {late}")
    if (
        late.megabytes > SPARE_MEMORY * early.megabytes
        or late.threads > early.threads + SPARE_THREADS
        or late.descriptors > early.descriptors + SPARE_DESCRIPTORS
    ):
        raise Failure("the daemon grows")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help=f"it plays at least {LEAST_ROUNDS} rounds")
    minutes = parser.parse_args().minutes
    folder = Path(tempfile.mkdtemp(prefix="bgsubd-soak-"))
    try:
        Soak(folder).run(minutes)
    except Failure as failure:
        sys.exit(f"Failed: {failure}\nThe daemon's log and events are in {folder}")
    shutil.rmtree(folder)
    print("Passed.")


if __name__ == "__main__":
    main()
