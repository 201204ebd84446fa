"""Foreground masks from a bgsubd daemon."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple
from urllib.parse import quote

import numpy as np
import numpy.typing as npt

FrameFormat = Literal["bgr", "jpeg"]

_PREFIX = struct.Struct("<4sIIII")
_FRAME_LENGTH_BYTES = 4
_FORMAT = (b"BGSM", 1)
_HEADER_KEYS = ("camera", "sequence", "frame", "time", "capture_time", "state", "damaged")


class Error(ConnectionError):
    """The daemon refused, went away, or sent something that is not a mask."""


class Box(NamedTuple):
    """The bounds and the pixel count of one connected part of the foreground."""

    x: int
    y: int
    width: int
    height: int
    area: int


@dataclass(frozen=True, eq=False)
class Mask:
    """`pixels[y, x]` is 255 for foreground and 0 for background. docs/masks.md describes the other fields."""

    pixels: npt.NDArray[np.uint8]
    boxes: list[Box]
    skipped: int
    camera: str
    sequence: int
    frame: int
    time: float
    capture_time: float
    state: str
    damaged: bool
    ids: list[int | None] = field(default_factory=list)
    """For each of `boxes`, the tracked object that it is a part of."""
    image: npt.NDArray[np.uint8] | None = None
    """With `frames="bgr"`: the frame that the mask was made from, by row, column and channel."""
    jpeg: bytes | None = None
    """With `frames="jpeg"`: the same frame as a JPEG file."""

    @property
    def is_reliable(self) -> bool:
        """Whether an empty mask means that all is clear."""
        return self.state == "ready" and not self.damaged


def socket_masks(
    camera: str,
    path: str | os.PathLike[str] = "/run/bgsubd/masks.sock",
    timeout: float | None = None,
    *,
    frames: FrameFormat | None = None,
) -> Iterator[Mask]:
    """A camera's masks from the Unix socket. Raises TimeoutError after `timeout` seconds without one."""
    _check(frames)
    request = f"{camera}\t{frames}\n" if frames else f"{camera}\n"
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as reader:
        connection.settimeout(timeout)
        connection.connect(os.fspath(path))
        while True:
            # If the daemon has hung up, its reason waits to be read.
            with suppress(BrokenPipeError):
                connection.sendall(request.encode())
            prefix = reader.read(_PREFIX.size)
            _, header_bytes, run_bytes = _lengths(prefix)
            mask = decode(prefix + reader.read(header_bytes + run_bytes))
            if frames:
                frame = bytearray(int.from_bytes(reader.read(_FRAME_LENGTH_BYTES), "little"))
                if not frame or reader.readinto(frame) != len(frame):
                    raise Error("the frame is cut off")
                mask = _with_frame(mask, frames, frame)
            yield mask


def websocket_masks(
    camera: str,
    token: str,
    url: str = "http://127.0.0.1:8470",
    timeout: float | None = None,
    *,
    frames: FrameFormat | None = None,
) -> Iterator[Mask]:
    """A camera's masks from the daemon at `url`. Raises TimeoutError after `timeout` seconds without a message."""
    # Imported here so that the Unix socket needs numpy alone.
    import websocket

    def receive(connection: websocket.WebSocket) -> bytes:
        message = connection.recv()
        if not isinstance(message, bytes):
            raise Error(f"the camera {camera!r} was removed")
        return message

    _check(frames)
    query = f"?frame={frames}" if frames else ""
    address = f"ws{url.removeprefix('http').rstrip('/')}/api/cameras/{quote(camera, safe='')}/masks{query}"
    headers = [f"Authorization: Bearer {token.strip()}"]
    try:
        with closing(websocket.create_connection(address, timeout, header=headers, suppress_origin=True)) as connection:
            while True:
                mask = decode(receive(connection))
                yield _with_frame(mask, frames, bytearray(receive(connection))) if frames else mask
    except websocket.WebSocketTimeoutException as error:
        raise TimeoutError("timed out") from error
    except websocket.WebSocketException as error:
        raise Error(str(error)) from error


def decode(message: bytes) -> Mask:
    """Reads one whole message."""
    skipped, header_bytes, run_bytes = _lengths(message)
    runs_at = _PREFIX.size + header_bytes
    if len(message) != runs_at + run_bytes:
        raise Error("the message is cut off")
    header = json.loads(message[_PREFIX.size : runs_at])
    if "error" in header:
        raise Error(header["error"])
    pixels = np.zeros((header["height"], header["width"]), np.uint8)
    ends = np.frombuffer(message, "<u4", offset=runs_at).cumsum().tolist()
    if ends[-1:] != [pixels.size]:
        raise Error("the runs do not fill the mask")
    # np.repeat would visit every pixel, and most are background.
    flat = pixels.reshape(-1)
    for start, end in zip(ends[0::2], ends[1::2], strict=False):
        flat[start:end] = 255
    boxes = [Box(*(box[key] for key in Box._fields)) for box in header["boxes"]]
    ids = [box.get("id") for box in header["boxes"]]
    return Mask(pixels, boxes, skipped, ids=ids, **{key: header[key] for key in _HEADER_KEYS})


def _check(frames: FrameFormat | None) -> None:
    if frames not in (None, "bgr", "jpeg"):
        raise ValueError(f'frames is {frames!r}, expected "bgr", "jpeg" or None')


def _with_frame(mask: Mask, kind: FrameFormat, frame: bytearray) -> Mask:
    if kind == "jpeg" and frame.startswith(b"\xff\xd8"):
        return replace(mask, jpeg=bytes(frame))
    if kind == "bgr" and len(frame) == 3 * mask.pixels.size:
        return replace(mask, image=np.frombuffer(frame, np.uint8).reshape(*mask.pixels.shape, 3))
    raise Error("the mask is not followed by its frame; the daemon may be too old to send frames")


def _lengths(message: bytes) -> tuple[int, int, int]:
    if len(message) < _PREFIX.size:
        raise Error("the daemon closed the connection")
    magic, version, skipped, header_bytes, run_bytes = _PREFIX.unpack_from(message)
    if (magic, version) != _FORMAT:
        raise Error("not a version 1 mask message")
    return skipped, header_bytes, run_bytes
