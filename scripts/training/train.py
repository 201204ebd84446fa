"""Trains the judge of `fused` in rounds: gather lessons with the weights so far, then learn from them."""

import argparse
import time
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.nn import functional

from chance import Chance
from clips import Clip
from episodes import Studio
from frame import OBJECT, SHADOW
from lessons import Lessons
from network import TILE, Network

BATCH, STEPS_PER_ROUND, CROPS_PER_ROUND, CROPS_KEPT = 16, 1000, 3000, 45_000
LEARNING_RATE, WEIGHT_DECAY = 8e-3, 0.03
# As in src/pipeline/training.rs.
INPUT_PARTS = 32
# The channels of the two colour differences.
U, V = 2, 3


def draw(lessons: Lessons, chance: Chance) -> tuple[Tensor, Tensor, Tensor]:
    """A batch, perhaps mirrored or in other hues."""
    inputs, judged, truth = (torch.from_numpy(part) for part in lessons.batch(BATCH))
    if chance.maybe(0.5):
        inputs, judged, truth = inputs.flip(2), judged.flip(2), truth.flip(2)
    inputs = inputs.permute(0, 3, 1, 2).float().mul_(1 / INPUT_PARTS)
    if chance.maybe(0.25):
        inputs[:, U : V + 1].neg_()
    return inputs, judged[:, None].float(), truth[:, None]


def error(logits: Tensor, judged: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, and for each crop one less its F, so that small objects count."""
    wanted = (truth == OBJECT).float()
    scored = (wanted + (truth <= SHADOW)) * functional.interpolate(judged.float(), scale_factor=TILE)
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, scored)
    found, wanted = logits.sigmoid() * scored, wanted * scored
    overlap, total = (found * wanted).sum((1, 2, 3)), (found + wanted).sum((1, 2, 3))
    return 3 * entropy + (1 - (2 * overlap + 60) / (total + 60)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/train", description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder of clips, each a folder with input.* and truth.mkv")
    parser.add_argument("--out", type=Path, required=True, help="the weights, written after each round")
    parser.add_argument("--program", type=Path, required=True, help="the built judge_lessons example")
    parser.add_argument("--leave-out", action="append", default=[], metavar="CLIP")
    parser.add_argument("--rounds", type=int, default=36)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folders = sorted(truth.parent for truth in options.clips.glob("*/truth.mkv"))
    if unknown := set(options.leave_out) - {folder.name for folder in folders}:
        parser.error(f"{options.clips} has no clip {', '.join(unknown)}")
    folders = [folder for folder in folders if folder.name not in options.leave_out]
    if not folders:
        parser.error(f"{options.clips} has no folder with a truth.mkv")

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(options.seed)
    chance, network = Chance(options.seed), Network()
    studio, lessons = Studio(chance, [Clip(folder) for folder in folders], options.program), Lessons(chance, CROPS_KEPT)
    optimiser = torch.optim.AdamW(network.parts.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = options.rounds * STEPS_PER_ROUND
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.03)
    options.out.write_bytes(network.to_bytes())
    for number in range(1, options.rounds + 1):
        lessons.gather(studio, options.out, CROPS_PER_ROUND)
        errors = 0.0
        for _ in range(STEPS_PER_ROUND):
            inputs, judged, truth = draw(lessons, chance)
            loss = error(network(inputs, judged), judged, truth)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            errors += loss.item() / STEPS_PER_ROUND
        options.out.write_bytes(network.to_bytes())
        print(f"round {number}: error {errors:.3f} after {time.process_time():.0f} s", flush=True)


if __name__ == "__main__":
    main()
