"""The same workloads in the fastest Python there is for them. Usage: peers.py PEER WORKLOAD.

Prints the seconds, without imports, loading or JAX's compilation, and then the seconds of JAX's first call.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import polars
from jax.scipy.ndimage import map_coordinates
from peer_data import IMAGES, LABELS, PIXELS, TEST_IMAGES
from scipy.linalg.blas import sger
from scipy.special import expit
from threadpoolctl import threadpool_limits

Array = Any
Layers = list[Any]
State = tuple[Layers, Layers, Layers]
RANDOM = np.random.default_rng(0)
ONE_HOT = np.eye(10, dtype=np.float32)[LABELS]


def timed(work: Callable[[], object], runs: int) -> tuple[float, float]:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        jax.block_until_ready(work())
        seconds.append(time.perf_counter() - start)
    return min(seconds), seconds[0]


def jitted(fit: Callable[..., object], *arguments: object, runs: int = 3) -> tuple[float, float]:
    compiled, ready = jax.jit(fit), jax.device_put(arguments)
    return timed(lambda: compiled(*ready), runs)


def book_job(workload: str) -> tuple[Layers, Array, Array, int]:
    """The weights, inputs, targets and epochs of one of the per-sample workloads."""
    kind, _, value = workload.partition(":")
    hidden = [int(nodes) for nodes in value.split(",")] if kind == "hidden" else [200]
    rows = np.arange(int(value) if kind == "images" else len(PIXELS)) % len(PIXELS)
    sizes = [784, *hidden, 10]
    weights = [RANDOM.normal(0, hidden[0] ** -0.5, shape).astype(np.float32) for shape in zip(sizes[1:], sizes)]
    pixels = 1 - PIXELS[rows] if kind == "dense" else PIXELS[rows]
    return weights, 0.01 + 0.99 * pixels, 0.01 + 0.98 * ONE_HOT[rows], 5 if kind == "per-sample" else 1


def online_jax(workload: str) -> tuple[float, float]:
    weights, inputs, targets, epochs = book_job(workload)

    def learn(weights: Layers, sample: tuple[Array, Array]) -> tuple[Layers, None]:
        a, learnt = [sample[0]], list(weights)
        for layer in weights:
            a.append(jax.nn.sigmoid(layer @ a[-1]))
        error = sample[1] - a[-1]
        for k in reversed(range(len(weights))):
            learnt[k] = weights[k] + jnp.outer(0.1 * error * a[k + 1] * (1 - a[k + 1]), a[k])
            error = error @ weights[k]
        return learnt, None

    def fit(weights: Layers, samples: tuple[Array, Array]) -> object:
        return jax.lax.fori_loop(0, epochs, lambda _, now: jax.lax.scan(learn, now, samples)[0], weights)

    return jitted(fit, weights, (inputs, targets), runs=2)


def online_blas(workload: str) -> tuple[float, float]:
    weights, inputs, targets, epochs = book_job(workload)

    def fit() -> None:
        for _ in range(epochs):
            for x, target in zip(inputs, targets):
                a = [x]
                for layer in weights:
                    a.append(expit(layer @ a[-1]))
                error = target - a[-1]
                for k in reversed(range(len(weights))):
                    delta = error * a[k + 1] * (1 - a[k + 1])
                    error = error @ weights[k] if k else error
                    sger(0.1, a[k], delta, a=weights[k].T, overwrite_a=True)

    with threadpool_limits(1):
        return timed(fit, 1)


def fresh_layers(sizes: list[int]) -> Layers:
    shapes = zip(sizes, sizes[1:])
    return [(RANDOM.uniform(-1, 1, s).astype(np.float32) / s[0] ** 0.5, np.zeros(s[1], np.float32)) for s in shapes]


def batch_jax(_: str) -> tuple[float, float]:
    def fit(layers: Layers, x: Array, y: Array) -> object:
        def descend(_: int, layers: Layers) -> Layers:
            (w1, b1), (w2, b2) = layers
            h = jax.nn.sigmoid(x @ w1 + b1)
            outer = (jax.nn.sigmoid(h @ w2 + b2) - y) / len(x)
            inner = outer @ w2.T * h * (1 - h)
            steps = ((w1, b1, x, inner), (w2, b2, h, outer))
            return [(w - 0.3 * (a.T @ delta + w / len(x)), b - 0.3 * delta.sum(0)) for w, b, a, delta in steps]

        return jax.lax.fori_loop(0, 1000, descend, layers)

    return jitted(fit, fresh_layers([784, 30, 10]), PIXELS[:5000], ONE_HOT[:5000])


CENTRED = np.mgrid[:28, :28].astype(np.float32) - 13.5


def resampled(image: Array, places: Array) -> Array:
    return map_coordinates(image.reshape(28, 28), list(places + 13.5), order=1).ravel()


def straightened(image: Array) -> Array:
    ink = image.reshape(28, 28) / image.sum()
    centre = (CENTRED * ink).sum((1, 2), keepdims=True)
    down, across = CENTRED - centre
    slant = (down * across * ink).sum() / (down * down * ink).sum()
    return resampled(image, (centre + CENTRED).at[1].add(slant * CENTRED[0]))


def distorted(key: Array, image: Array) -> Array:
    gauss = np.exp(-np.square(CENTRED[0] - CENTRED[1]) / 32)
    gauss /= gauss.sum(0).max()
    noise = jax.random.uniform(key, (6 + 2 * 784,), minval=-1)
    affine = jnp.tensordot(0.075 * noise[:4].reshape(2, 2), CENTRED, 1) + 0.5 * noise[4:6, None, None]
    return resampled(image, CENTRED + affine + 10 * gauss @ noise[6:].reshape(2, 28, 28) @ gauss)


def adam_jax(workload: str) -> tuple[float, float]:
    """98% takes 784-256-10 and 2 epochs; 99% takes 784-256-128-10, 5 epochs, straightening and distortions."""
    distorts = workload == "99"
    sizes, epochs = ([784, 256, 128, 10], 5) if distorts else ([784, 256, 10], 2)
    batches = np.vstack([RANDOM.permutation(len(PIXELS))[: 468 * 128].reshape(-1, 128) for _ in range(epochs)])

    def loss(layers: Layers, a: Array, targets: Array) -> Array:
        for k, (weights, bias) in enumerate(layers):
            a = (jax.nn.relu(a) if k else a) @ weights + bias
        return -(targets * jax.nn.log_softmax(a)).sum() / len(a)

    def fit(layers: Layers, images: Array, targets: Array, batches: Array) -> object:
        images = jax.vmap(straightened)(images) if distorts else images

        def learn(state: State, job: tuple[Array, Array]) -> tuple[State, None]:
            (layers, means, squares), (step, rows) = state, job
            x = images[rows]
            x = jax.vmap(distorted)(jax.random.split(jax.random.key(step), 128), x) if distorts else x
            slopes = jax.grad(loss)(layers, x, targets[rows])
            rate = 0.005 * jnp.minimum(10 * step / len(batches), (1 - step / len(batches)) / 0.9)
            means = jax.tree.map(lambda mean, g: mean + 0.1 * (g - mean), means, slopes)
            squares = jax.tree.map(lambda square, g: square + 0.01 * (g * g - square), squares, slopes)

            def moved(w: Array, mean: Array, square: Array) -> Array:
                return w - rate * (0.05 * w + mean / (1 - 0.9**step) / (1e-8 + (square / (1 - 0.99**step)) ** 0.5))

            return (jax.tree.map(moved, layers, means, squares), means, squares), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(learn, (layers, zeros, zeros), (jnp.arange(1, len(batches) + 1), batches))[0][0]

    return jitted(fit, fresh_layers(sizes), PIXELS, 0.01 + 0.9 * ONE_HOT, batches)


def score_numpy(workload: str) -> tuple[float, float]:
    first, second = book_job(workload)[0]

    def answers() -> Array:
        inputs = TEST_IMAGES * np.float32(0.99 / 255) + np.float32(0.01)
        return (1 / (1 + np.exp(-(inputs @ first.T))) @ second.T).argmax(1)

    return timed(answers, 5)


def csv_polars(_: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, "train.csv"), polars.DataFrame(np.column_stack([LABELS, IMAGES]))
        table.write_csv(path, include_header=False)
        return timed(lambda: polars.read_csv(path, has_header=False, schema=table.schema).to_numpy(), 5)


if __name__ == "__main__":
    peers = (online_jax, online_blas, batch_jax, adam_jax, score_numpy, csv_polars)
    print(*next(peer for peer in peers if peer.__name__ == sys.argv[1])(sys.argv[2]))
