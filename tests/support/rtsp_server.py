"""RTSP cameras on loopback, each looping an H.264 or H.265 file without encoding it again.

Run it with Debian's /usr/bin/python3, which has GStreamer. It prints its port once it listens, and ends when
standard input does. A line `lose 0.05` there drops that share of the RTP packets from then on.
"""

import argparse
import functools
import itertools
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402


@dataclass
class Clip:
    codec: str
    frames: list[bytes]


@functools.cache
def load(path: str) -> Clip:
    """Splits a file into its encoded frames, with the parameter sets before each keyframe."""
    pipeline = Gst.parse_launch("filesrc name=file ! parsebin ! appsink name=frames sync=false")
    pipeline.get_by_name("file").set_property("location", path)
    pipeline.set_state(Gst.State.PLAYING)
    first = pipeline.get_by_name("frames").emit("try-pull-sample", 30 * Gst.SECOND)
    if first is None:
        sys.exit(f"no H.264 or H.265 video in {path}")
    codec = first.get_caps().get_structure(0).get_name().removeprefix("video/x-")
    pipeline.set_state(Gst.State.NULL)

    parse = f"{codec}parse config-interval=-1 ! {caps(codec)}"
    pipeline = Gst.parse_launch(f"filesrc name=file ! parsebin ! {parse} ! appsink name=frames sync=false")
    pipeline.get_by_name("file").set_property("location", path)
    pipeline.set_state(Gst.State.PLAYING)
    samples = iter(lambda: pipeline.get_by_name("frames").emit("pull-sample"), None)
    frames = [sample.get_buffer().extract_dup(0, sample.get_buffer().get_size()) for sample in samples]
    pipeline.set_state(Gst.State.NULL)
    return Clip(codec, frames)


def caps(codec: str) -> str:
    return f"video/x-{codec},stream-format=byte-stream,alignment=au"


class Camera:
    """One stream that all its clients share, so a second client joins between keyframes."""

    def __init__(self, clip: Clip, fps: float) -> None:
        self.clip = clip
        self.fps = fps
        self.loss = 0.0
        self.random = random.Random(1)
        self.pad: Gst.Pad | None = None
        self.probe: int | None = None
        self.factory = GstRtspServer.RTSPMediaFactory()
        self.factory.set_launch(
            f"( appsrc name=frames is-live=true format=time max-bytes=1 caps={caps(clip.codec)} "
            f"! rtp{clip.codec}pay name=pay0 pt=96 )"
        )
        self.factory.set_shared(True)
        self.factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP | GstRtsp.RTSPLowerTrans.UDP)
        self.factory.connect("media-configure", self.start)

    def start(self, _factory: GstRtspServer.RTSPMediaFactory, media: GstRtspServer.RTSPMedia) -> None:
        source = media.get_element().get_by_name("frames")
        source.connect("need-data", self.feed, enumerate(itertools.cycle(self.clip.frames)))
        self.pad, self.probe = media.get_element().get_by_name("pay0").get_static_pad("src"), None
        self.lose(self.loss)

    def feed(self, source: Gst.Element, _bytes: int, frames: Iterator[tuple[int, bytes]]) -> None:
        index, frame = next(frames)
        buffer = Gst.Buffer.new_wrapped(frame)
        buffer.pts = buffer.dts = round(index * Gst.SECOND / self.fps)
        buffer.duration = round(Gst.SECOND / self.fps)
        source.emit("push-buffer", buffer)

    def lose(self, share: float) -> None:
        self.loss = share
        if share > 0 and self.pad is not None and self.probe is None:
            self.probe = self.pad.add_probe(Gst.PadProbeType.BUFFER | Gst.PadProbeType.BUFFER_LIST, self.thin)

    def thin(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        if info.type & Gst.PadProbeType.BUFFER_LIST:
            # The packets of one frame, sent on singly so that each can be lost.
            packets = info.get_buffer_list()
            for index in range(packets.length()):
                pad.push(packets.get(index).copy_deep())
            return Gst.PadProbeReturn.DROP
        return Gst.PadProbeReturn.DROP if self.random.random() < self.loss else Gst.PadProbeReturn.OK


def require_login(server: GstRtspServer.RTSPServer, cameras: list[Camera], username: str, password: str) -> None:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    auth = GstRtspServer.RTSPAuth()
    auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    auth.add_digest(username, password, token)
    server.set_auth(auth)
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    for camera in cameras:
        camera.factory.set_permissions(permissions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="+", metavar="NAME=FILE", help="served at /NAME; without B-frames")
    parser.add_argument("--port", default="0", help="0 for any free one")
    parser.add_argument("--fps", type=float, default=10)
    parser.add_argument("--login", nargs=2, metavar=("USERNAME", "PASSWORD"), help="require a Digest login")
    arguments = parser.parse_args()

    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=arguments.port, backlog=128)
    cameras = []
    for name, path in (stream.split("=", 1) for stream in arguments.streams):
        cameras.append(Camera(load(path), arguments.fps))
        server.get_mount_points().add_factory(f"/{name}", cameras[-1].factory)
    if arguments.login:
        require_login(server, cameras, *arguments.login)
    if not server.attach(None):
        sys.exit(f"cannot listen on port {arguments.port}")
    print(server.get_bound_port(), flush=True)

    def obey(_channel: int, _condition: int) -> bool:
        words = os.read(0, 4096).split()
        if not words:
            os._exit(0)
        for camera in cameras:
            camera.lose(float(words[-1]))
        return True

    GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, obey)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
