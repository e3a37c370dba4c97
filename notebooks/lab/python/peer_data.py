"""MNIST for the peers."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(__file__).resolve().parents[3] / "data"


def idx(name: str, header: int) -> Any:
    return np.frombuffer(gzip.decompress((DATA / f"{name}-ubyte.gz").read_bytes()), np.uint8)[header:]


IMAGES, LABELS = idx("train-images-idx3", 16).reshape(-1, 784), idx("train-labels-idx1", 8)
TEST_IMAGES = idx("t10k-images-idx3", 16).reshape(-1, 784)
PIXELS = IMAGES / np.float32(255)
