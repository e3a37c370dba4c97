"""The convolutional workloads in PyTorch. Usage: peers_torch.py WORKLOAD.

Prints the seconds, without imports or loading, in float32 or bfloat16, whichever is faster.
"""

import sys
import time

import torch
from peer_data import LABELS, PIXELS
from torch import Tensor, nn
from torch.nn import functional

BATCH = 128


def network(filters: list[int], size: int, side: int) -> nn.Module:
    layers, maps = [], 1
    for count in filters:
        layers += [nn.Conv2d(maps, count, size), nn.MaxPool2d(2), nn.ReLU()]
        maps, side = count, (side - size + 1) // 2
    dense = [nn.Flatten(), nn.Linear(maps * side * side, 128), nn.ReLU(), nn.Linear(128, 10)]
    return nn.Sequential(*layers, *dense).to(memory_format=torch.channels_last)


def warped(images: Tensor, matrices: Tensor, bend: Tensor) -> Tensor:
    return functional.grid_sample(
        images, functional.affine_grid(matrices, images.shape, True) + bend, align_corners=True
    )


def straightened(images: Tensor) -> Tensor:
    places = torch.linspace(-1, 1, images.shape[-1])
    ink = images[:, 0] / images.sum((1, 2, 3))[:, None, None]
    across, down = ink.sum(1) @ places, ink.sum(2) @ places
    slant = (ink @ places @ places - across * down) / (ink.sum(2) @ places**2 - down**2)
    one = torch.ones_like(slant)
    matrices = torch.stack([one, slant, across, 0 * one, one, down], 1).view(-1, 2, 3)
    return warped(images, matrices, torch.zeros(1))


def distorted(images: Tensor) -> Tensor:
    matrices = torch.eye(2, 3) + torch.empty(len(images), 2, 3).uniform_(-0.06, 0.06)
    knots = torch.empty(len(images), 2, 7, 7).uniform_(-0.05, 0.05)
    bend = functional.interpolate(knots, images.shape[2:], mode="bilinear")
    return warped(images, matrices, bend.permute(0, 2, 3, 1))


def train(model: nn.Module, images: Tensor, epochs: int) -> None:
    images, labels = straightened(images), torch.tensor(LABELS, dtype=torch.int64)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(images)).split(BATCH)]
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    for step, rows in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = 0.005 * min(10 * done, (1 - done) / 0.9)
        sums = model(distorted(images[rows]) if epochs > 1 else images[rows])
        functional.cross_entropy(sums, labels[rows], label_smoothing=0.1).backward()
        optimiser.step()
        optimiser.zero_grad()


class InBfloat16(nn.Sequential):  # type: ignore[misc]
    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            return super().forward(images).float()


def seconds(workload: str, is_low: bool) -> float:
    """A workload is `conv:FILTERS:FILTER_SIZE:IMAGE_SIDE` for one epoch, `conv-99.5` or `conv-score`."""
    _, filters, size, side = (workload if ":" in workload else "conv:16,32:5:28").split(":")
    model = network([int(count) for count in filters.split(",")], int(size), int(side))
    model = InBfloat16(model) if is_low else model
    images = functional.interpolate(torch.tensor(PIXELS).view(-1, 1, 28, 28), int(side), mode="bilinear")
    start = time.perf_counter()
    if workload == "conv-score":
        with torch.inference_mode():
            for part in images[:10_000].split(500):
                model(straightened(part)).argmax(1)
    else:
        train(model, images, 5 if workload == "conv-99.5" else 1)
    return time.perf_counter() - start


if __name__ == "__main__":
    runs = 3 if sys.argv[1] == "conv-score" else 1
    print(min(seconds(sys.argv[1], is_low) for is_low in (False, True) * runs))
