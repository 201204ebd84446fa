"""The judge in floating point. src/model/fused/network.rs has the same layers in integers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS, TILE = 12, 16
FRACTION_BITS, WEIGHT_BITS = 8, 11
# The kernel's side, inputs, outputs and stride, in the order of the file.
LAYERS = {
    "down_2": (2, CHANNELS, 16, 2),
    "down_4": (2, 16, 16, 2),
    "mix_4": (3, 16, 16, 1),
    "down_8": (2, 16, 32, 2),
    "mix_8": (3, 32, 32, 1),
    "down_16": (2, 32, 32, 2),
    "mix_16": (3, 32, 32, 1),
    "up_16": (3, 32, 32, 1),
    "up_8": (3, 32, 16, 1),
    "up_4": (3, 16, 16, 1),
    "up_2": (1, 16, 16, 1),
    "scores": (4, 16, 16, 2),
}


class Network:
    def __init__(self) -> None:
        self.kernels = nn.ModuleDict(
            {
                name: nn.Conv2d(inputs, outputs, side, stride, (side - stride) // 2, bias=name == "scores")
                for name, (side, inputs, outputs, stride) in LAYERS.items()
            }
        )
        self.norms = nn.ModuleDict({name: nn.BatchNorm2d(LAYERS[name][2]) for name in LAYERS if name != "scores"})
        self.parts = nn.ModuleList([self.kernels, self.norms]).to(memory_format=torch.channels_last)
        nn.init.constant_(self.kernels["scores"].bias, -1.5)

    def __call__(self, inputs: Tensor, judged: Tensor) -> Tensor:
        """The logit of each cell. Every layer is zero in the tiles that are not `judged`."""
        masks = {zoom: functional.interpolate(judged, scale_factor=TILE // zoom) for zoom in (2, 4, 8, 16)}

        def run(activations: Tensor, *names: str) -> Tensor:
            for name in names:
                activations = self.norms[name](self.kernels[name](activations))
                activations = torch.relu_(activations) * masks[int(name.split("_")[1])]
            return activations

        def doubled(activations: Tensor) -> Tensor:
            return functional.interpolate(activations, scale_factor=2)

        at_2 = run(inputs, "down_2")
        at_4 = run(at_2, "down_4", "mix_4")
        at_8 = run(at_4, "down_8", "mix_8")
        at_8 = run(at_8 + doubled(run(at_8, "down_16", "mix_16", "up_16")), "up_8")
        at_2 = run(at_2 + doubled(run(at_4 + doubled(at_8), "up_4")), "up_2")
        return functional.pixel_shuffle(self.kernels["scores"](at_2), 4)

    def to_bytes(self) -> bytes:
        """In fixed point, with each normalisation folded into its kernel."""
        rows = []
        for name, kernel in self.kernels.items():
            weights, biases = kernel.weight.permute(0, 2, 3, 1).flatten(1), kernel.bias
            if name in self.norms:
                norm = self.norms[name]
                gains = norm.weight / torch.sqrt(norm.running_var + norm.eps)
                weights, biases = weights * gains[:, None], norm.bias - gains * norm.running_mean
            rows.append(torch.cat([biases[:, None] * 2**FRACTION_BITS, weights * 2**WEIGHT_BITS], 1).flatten())
        numbers = torch.cat(rows).detach().round().numpy()
        if np.abs(numbers).max() >= 2**15:
            raise OverflowError("a weight does not fit 16 bits")
        return bytes(numbers.astype("<i2").tobytes())
