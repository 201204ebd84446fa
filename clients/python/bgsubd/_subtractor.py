"""Background subtraction in this process, with the calls of OpenCV's subtractors."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import numpy.typing as npt

from ._client import Box

Pixels = npt.NDArray[np.uint8]

_CLIENT_ONLY = "this copy of bgsubd has only the daemon's client; for Subtractor, install it as docs/python.md says"


@dataclass(frozen=True)
class TrackedObject:
    """Something that came into view and is still there. It keeps its `id` through stops and short occlusions."""

    id: int
    box: Box
    is_moving: bool
    still_seconds: float


class Subtractor:
    """Finds what moves in the frames of one fixed camera. docs/python.md is the manual.

    `model` is "fused", "gmm", "w4" or "ica". `sensitivity` is from 0 to 100. `fps` is the rate at which the frames
    were filmed. With `shadows`, cast shadows are 127 in the mask. `threads` share the work on each frame.
    """

    def __init__(
        self, model: str = "fused", sensitivity: float = 50, fps: float = 25, *, shadows: bool = False, threads: int = 1
    ) -> None:
        # Imported here so that the client works where nothing has been compiled.
        try:
            from ._native import Engine
        except ModuleNotFoundError as error:
            raise ImportError(_CLIENT_ONLY) from error
        self._engine = Engine(model, sensitivity, fps, shadows, threads)
        self._is_grey = False

    def apply(
        self,
        image: npt.NDArray[Any],
        fgmask: npt.NDArray[Any] | None = None,
        learningRate: float = -1,
        *,
        time: float | None = None,
    ) -> Pixels:
        """The mask of the next frame, which is BGR or grey `uint8`: 255 for foreground and 0 for background.

        As in OpenCV, `fgmask` is filled and returned if it has the mask's shape and type, and a `learningRate` of 0
        learns nothing from this frame, while 1 starts afresh from it. Any other leaves the rate to the model.
        `time` is in seconds from any start, and is otherwise 1 / `fps` after the frame before.
        """
        pixels, is_rgb = _packed(image)
        if fgmask is not None and not isinstance(fgmask, np.ndarray):
            raise TypeError(f"fgmask is {type(fgmask).__name__}, expected an array; pass a rate as learningRate=")
        if math.isnan(learningRate):
            raise ValueError("learningRate is NaN, expected -1, or 0 to 1")
        mask = self._engine.apply(pixels, is_rgb, time, learningRate != 0, learningRate >= 1)
        self._is_grey = pixels.shape[2] == 1
        if fgmask is None or (fgmask.shape, fgmask.dtype) != (mask.shape, mask.dtype):
            return mask
        fgmask[...] = mask
        return fgmask

    def getBackgroundImage(self) -> Pixels | None:
        """The empty scene, BGR or grey as the frames are. None before the first frame."""
        return self._engine.background(self._is_grey)

    @property
    def objects(self) -> list[TrackedObject]:
        """What is present in the last frame, moving or not."""
        return [TrackedObject(id, Box(*box), moves, still) for id, box, moves, still in self._engine.objects()]

    @property
    def events(self) -> list[dict[str, Any]]:
        """What happened with the last frame, as docs/events.md describes it."""
        events: list[dict[str, Any]] = json.loads(self._engine.events())
        return events

    def finish(self) -> list[dict[str, Any]]:
        """Ends the motion and the visit that are under way, and gives their events. Call it after the last frame."""
        self._engine.finish()
        return self.events

    @property
    def state(self) -> str:
        """One of "learning", "ready", "frozen" (the picture is stuck) and "covered" (it is blank)."""
        return self._engine.state()

    @property
    def is_learning(self) -> bool:
        """Whether the background is still unknown, so that an empty mask does not mean that all is clear."""
        return self._engine.is_learning()

    @property
    def is_frozen(self) -> bool:
        return self._engine.is_frozen()

    def freeze(self) -> None:
        """Stops learning once the background is known, so that an object that stops stays foreground."""
        self._engine.set_frozen(True)

    def resume(self) -> None:
        self._engine.set_frozen(False)

    def relearn(self) -> None:
        """Forgets the background, and learns it from the next frames."""
        self._engine.relearn()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the background, and whether learning is frozen. An old file stays whole if that fails."""
        saved, target = self._engine.save(), Path(path).resolve()
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(saved)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)

    def restore(self, path: str | os.PathLike[str]) -> None:
        """Starts from a saved background if the next frame shows the same view, and else learns a new one."""
        try:
            self._engine.restore(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"cannot restore a background from {os.fspath(path)}: {error}") from None


def _packed(image: object) -> tuple[Pixels, bool]:
    """The frame by row, column and channel without gaps, and whether its channels are now in the order RGB."""
    if not isinstance(image, np.ndarray):
        found = "None, as after the end of a video" if image is None else type(image).__name__
        raise TypeError(f"the frame is {found}, expected a numpy array")
    if image.dtype != np.uint8:
        raise TypeError(f"the frame's dtype is {image.dtype}, expected uint8")
    if image.ndim < 2 or image.shape[2:] not in [(), (1,), (3,)]:
        raise ValueError(f"the frame's shape is {image.shape}, expected (height, width, 3) for BGR or (height, width)")
    pixels = np.atleast_3d(image)
    # `rgb[..., ::-1]` is the usual way to BGR, and copying it would take longer than all the rest.
    is_rgb = pixels.strides[2] < 0
    return np.ascontiguousarray(pixels[..., ::-1] if is_rgb else pixels), is_rgb
