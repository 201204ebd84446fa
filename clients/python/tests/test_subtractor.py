"""`Subtractor`, from the installed wheel, on the generated street."""

import json
import math
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import bgsubd
import cv2
import numpy as np
import pytest

ROOT = Path(__file__).parents[3]
STREET = ROOT / "fixtures/street"
BGSUBD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "debug/bgsubd")
FPS = 15
# The street is empty before this frame, and busy at that one.
EMPTY, BUSY = 36, 100
SAVED_HEAD_BYTES = 20

Array = np.ndarray[Any, Any]


@cache
def read(video: Path) -> list[Array]:
    capture = cv2.VideoCapture(str(video))
    return [capture.read()[1] for _ in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))]


def street() -> list[Array]:
    return read(STREET / "input.mp4")


def f_measure(masks: list[Array]) -> float:
    found, truth = np.array(masks) == 255, np.array([frame[..., 0] for frame in read(STREET / "truth.mkv")])
    hits, false, missed = (found & (truth == 255)).sum(), (found & (truth <= 50)).sum(), (~found & (truth == 255)).sum()
    return float(2 * hits / (2 * hits + false + missed))


def empty_street(index: int) -> Array:
    """Goes back and forth, for as long as is wanted."""
    return street()[abs(index % (2 * EMPTY - 2) - EMPTY + 1)]


def learned(model: str = "fused") -> bgsubd.Subtractor:
    subtractor = bgsubd.Subtractor(model, fps=FPS)
    for index in range(10 * FPS):
        subtractor.apply(empty_street(index))
    assert not subtractor.is_learning
    return subtractor


def test_it_takes_the_place_of_mog2_and_scores_as_the_command_does(tmp_path: Path) -> None:
    def opencv_program(subtractor: bgsubd.Subtractor | cv2.BackgroundSubtractor) -> float:
        masks = [subtractor.apply(frame) for frame in street()]
        assert {(mask.shape, mask.dtype.name) for mask in masks} == {((360, 640), "uint8")}
        assert np.abs(np.asarray(subtractor.getBackgroundImage(), int) - street()[0]).mean() < 4
        return f_measure(masks)

    subprocess.run([BGSUBD, "segment", STREET / "input.mp4", "--masks", tmp_path / "masks.mkv"], check=True)
    ours = opencv_program(bgsubd.Subtractor(fps=FPS))
    assert ours > opencv_program(cv2.createBackgroundSubtractorMOG2())
    assert ours == pytest.approx(f_measure([mask[..., 0] for mask in read(tmp_path / "masks.mkv")]), abs=0.02)


@pytest.mark.parametrize("model", ["fused", "gmm", "w4", "ica"])
def test_each_model_finds_the_traffic_in_grey(model: str) -> None:
    subtractor = bgsubd.Subtractor(model, fps=FPS)
    greys = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in street()]
    assert f_measure([subtractor.apply(grey) for grey in greys]) > 0.6
    background = subtractor.getBackgroundImage()
    assert background is not None and background.shape == (360, 640)
    assert np.abs(background.astype(int) - greys[0]).mean() < 4


def test_colours_are_converted_as_opencv_does_and_come_back(tmp_path: Path) -> None:
    colours = np.random.default_rng(1).choice(np.array([0, 60, 200, 255], np.uint8), (8, 12, 3))
    frame = colours.repeat(16, axis=0).repeat(16, axis=1)[:-1, :-1]
    subtractor = bgsubd.Subtractor("gmm", fps=1)
    for _ in range(20):
        subtractor.apply(frame)
    subtractor.save(tmp_path / "saved")
    luma, red, blue = cv2.split(cv2.cvtColor(frame, cv2.COLOR_BGR2YCrCb))
    planes = np.concatenate([luma, blue[::2, ::2], red[::2, ::2]], axis=None)
    saved = np.fromfile(tmp_path / "saved", np.uint8, planes.size, offset=SAVED_HEAD_BYTES)
    assert np.abs(saved.astype(int) - planes).max() <= 2
    assert np.abs(np.asarray(subtractor.getBackgroundImage(), int) - frame).max() <= 3


VIEWS: dict[str, Callable[[Array], Array]] = {
    "odd crop": lambda frame: frame[101:, 3:-4],
    "every other pixel": lambda frame: frame[::2, ::2],
    "upside down": lambda frame: frame[::-1],
    "turned": np.rot90,
    "from RGB": lambda frame: np.ascontiguousarray(frame[..., ::-1])[..., ::-1],
    "from BGRA": lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA)[..., :3],
    "column-major": np.asfortranarray,
    "one channel": lambda frame: frame[..., 1],
    "one channel, kept as an axis": lambda frame: frame[..., 1:2],
    "read-only": lambda frame: np.broadcast_to(frame[..., 1:2], frame.shape),
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_gives_the_masks_of_its_copy(view: str) -> None:
    one, other = bgsubd.Subtractor(fps=5), bgsubd.Subtractor(fps=5, threads=2)
    for frame in map(VIEWS[view], street()[:BUSY:3]):
        mask = one.apply(frame)
        assert np.array_equal(mask, other.apply(frame.copy(order="C")))
    assert mask.shape == frame.shape[:2] and set(np.unique(mask)) == {0, 255}


@pytest.mark.parametrize("model", ["fused", "gmm", "w4", "ica"])
def test_the_size_may_be_any_and_may_change(model: str) -> None:
    subtractor, random = bgsubd.Subtractor(model, fps=1), np.random.default_rng(1)
    for shape in [(1, 1, 3), (1, 67), (67, 1, 3), (3, 5, 3), (33, 8192, 3), (2, 2)]:
        for _ in range(8):
            assert subtractor.apply(random.integers(256, size=shape, dtype=np.uint8)).shape == shape[:2]
        assert np.shape(np.asarray(subtractor.getBackgroundImage())) == shape


def test_objects_keep_their_ids_and_events_have_the_times_given() -> None:
    subtractor, start = bgsubd.Subtractor(), 1.8e9
    assert (subtractor.is_learning, subtractor.state, subtractor.getBackgroundImage()) == (True, "learning", None)
    events, places = [], []
    for index, frame in enumerate(street()[:BUSY]):
        subtractor.apply(frame, time=start + index / FPS)
        events += subtractor.events
        places += [(found.id, found.box.x) for found in subtractor.objects if found.is_moving]
    assert (subtractor.is_learning, subtractor.state) == (False, "ready")
    # The first to come is a car from the left.
    car = [x for id, x in places if id == places[0][0]]
    assert car[0] < 100 and max(car) > 300
    motion = next(event for event in events if event["type"] == "motion_start")
    assert motion["boxes"][0]["id"] == places[0][0]
    assert 2.5 < motion["time"] - start < 4 and motion["time"] == start + motion["frame"] / FPS
    assert {event["type"] for event in subtractor.finish()} == {"motion_end", "visit_end"}
    assert subtractor.objects == []


def test_shadows_are_marked_only_when_asked_for() -> None:
    plain, marking = bgsubd.Subtractor(fps=FPS), bgsubd.Subtractor(fps=FPS, shadows=True)
    mask, marked = [(plain.apply(frame), marking.apply(frame)) for frame in street()[:BUSY]][-1]
    assert set(np.unique(marked)) == {0, 127, 255} and np.array_equal(mask, np.where(marked == 255, 255, 0))


@pytest.mark.parametrize("way", ["freeze", "rate", "neither"])
def test_nothing_is_learned_while_frozen(way: str) -> None:
    subtractor = learned(model="gmm")
    if way == "freeze":
        subtractor.freeze()
    for index in range(300):
        frame = empty_street(index).copy()
        frame[200:280, 300:380] = (40, 40, 220)
        mask = subtractor.apply(frame, None, 0 if way == "rate" else -1, time=10 + 2 * index)
    assert (mask[210:270, 310:370].mean() > 250) == (way != "neither")


def test_opencvs_other_arguments_work() -> None:
    subtractor, buffer = learned(), np.full((360, 640), 9, np.uint8)
    assert subtractor.apply(street()[BUSY], buffer) is buffer and set(np.unique(buffer)) == {0, 255}
    assert subtractor.apply(street()[BUSY + 1], fgmask=np.zeros((2, 2), np.uint8)).shape == (360, 640)
    assert not subtractor.apply(street()[BUSY + 2], learningRate=1).any() and subtractor.is_learning


def test_a_restored_background_finds_what_is_in_the_first_frame_and_stays_frozen(tmp_path: Path) -> None:
    first, second, path = learned(), bgsubd.Subtractor(fps=FPS), tmp_path / "porch.background"
    first.freeze()
    first.save(path)
    second.restore(str(path))
    masks = [second.apply(frame) for frame in street()[BUSY : BUSY + 3]]
    moving = read(STREET / "truth.mkv")[BUSY + 2][..., 0] == 255
    assert masks[-1][moving].mean() > 200 and not second.is_learning and second.is_frozen
    second.resume()
    assert not second.is_frozen

    second.restore(path)
    assert not second.apply(street()[0][::-1]).any() and second.is_learning
    saved = path.read_bytes()
    with pytest.raises(RuntimeError, match="no background to save"):
        second.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == saved
    path.write_bytes(saved[:-1])
    with pytest.raises(ValueError, match="porch.background: it is damaged"):
        first.restore(path)
    assert not first.is_learning
    first.relearn()
    assert first.is_learning and first.getBackgroundImage() is None


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"image": None}, TypeError, "after the end of a video"),
        ({"image": [[0]]}, TypeError, "is list, expected a numpy array"),
        ({"image": np.zeros((9, 9, 3), np.float32)}, TypeError, "float32, expected uint8"),
        ({"image": np.zeros((9, 9, 4), np.uint8)}, ValueError, "(9, 9, 4), expected"),
        ({"image": np.zeros((1, 9, 9, 3), np.uint8)}, ValueError, "(1, 9, 9, 3), expected"),
        ({"image": np.zeros(9, np.uint8)}, ValueError, "(9,), expected"),
        ({"image": np.zeros((0, 9), np.uint8)}, ValueError, "9x0, expected 1 to 8192"),
        ({"image": np.zeros((9, 8193), np.uint8)}, ValueError, "8193x9, expected 1 to 8192"),
        ({"time": math.nan}, ValueError, "expected seconds"),
        ({"time": 4.0}, ValueError, "at least the 5 of the frame before"),
        ({"fgmask": 0.01}, TypeError, "learningRate="),
    ],
)
def test_a_wrong_frame_is_refused_in_plain_words_and_changes_nothing(
    arguments: dict[str, Any], error: type[Exception], words: str
) -> None:
    subtractor = bgsubd.Subtractor()
    subtractor.apply(street()[0], time=5)
    before = np.asarray(subtractor.getBackgroundImage())
    with pytest.raises(error, match=re.escape(words)):
        subtractor.apply(**{"image": street()[BUSY], **arguments})
    assert np.array_equal(np.asarray(subtractor.getBackgroundImage()), before)


@pytest.mark.parametrize(
    "options", [{"model": "mog2"}, {"sensitivity": 101}, {"fps": 0}, {"threads": -1}], ids=json.dumps
)
def test_a_wrong_setting_is_named(options: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=f"^{next(iter(options))} is .*, expected"):
        bgsubd.Subtractor(**options)


def test_other_threads_run_during_apply() -> None:
    subtractor, frame = bgsubd.Subtractor(), street()[0]
    subtractor.apply(frame)
    is_applying, has_run = threading.Event(), threading.Event()

    def bystander() -> None:
        is_applying.wait()
        has_run.set()

    # With no forced switches, the bystander gets its turn only if this thread lets go of the GIL.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=bystander).start()
        is_applying.set()
        assert any(subtractor.apply(frame) is not None and has_run.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(usual)


def test_threads_that_share_a_subtractor_take_turns() -> None:
    subtractor = bgsubd.Subtractor()
    with ThreadPoolExecutor(4) as pool:
        assert not any(mask.any() for mask in pool.map(subtractor.apply, street()[:EMPTY]))
