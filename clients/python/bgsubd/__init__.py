"""Background subtraction on your own frames, and foreground masks from a bgsubd daemon, as numpy arrays.

>>> subtractor = bgsubd.Subtractor()
>>> mask = subtractor.apply(frame)

>>> for mask in bgsubd.socket_masks("porch"):
...     if mask.is_reliable:
...         print(mask.time, mask.pixels.mean() / 255, mask.boxes)
"""

from ._client import Box, Error, Mask, decode, socket_masks, websocket_masks
from ._subtractor import Subtractor, TrackedObject

__all__ = ["Box", "Error", "Mask", "Subtractor", "TrackedObject", "decode", "socket_masks", "websocket_masks"]
