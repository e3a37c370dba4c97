"""`cargo lab bench`: times mnist-core and its peers in turn, and prints the table of docs/speed.md."""

import argparse
import functools
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from rust_kernel import NOTEBOOKS, PRELUDE, Kernel, Outcome

ONLINE = ["online_jax", "online_blas"]
TORCH = ["torch"]
# Each workload's description and peers.
HEADLINE = {
    "per-sample": ("Per-sample, 784-200-10, 5 epochs", ONLINE),
    "cell": ("That cell re-run in the kernel: compile, train, score, draw", ONLINE),
    "full-batch": ("Full-batch, 784-30-10, 5,000 images, 1,000 steps", ["batch_jax"]),
    "98": ("To 98%: `Recipe::fast()`", ["adam_jax"]),
    "99": ("To 99%: `Recipe::accurate()`", ["adam_jax"]),
    "conv:8,16:5:28": ("To 99%: 8 and 16 filters, one epoch", TORCH),
    "conv-99.5": ("To 99.5%: `Recipe::convolutional()`", TORCH),
    "score": ("Score 10,000 images, 784-200-10", ["score_numpy"]),
    "csv": ("Read `mnist_train.csv`, 110 MB", ["csv_polars"]),
    "load": ("Load all of MNIST", []),
    "figure": ("Draw and save the curves and the score", []),
    "photo": ("Read a 12-megapixel photo", []),
    "page": ("Read a page on a desk, 12 megapixels", []),
    "restart": ("Kernel restart to first picture", []),
    "empty-cell": ("An empty cell, median of 40", []),
    "live": ("Per-sample, 25 epochs, in the kernel with its live curves", []),
}
WIDE = {
    **{f"hidden:{n}": (f"One epoch, hidden nodes {n}", ONLINE) for n in ("10", "37", "2000", "200,100,50")},
    **{f"images:{n}": (f"One epoch, {n:,} images", ONLINE) for n in (100, 600_000)},
    "dense": ("One epoch, images without blank pixels", ONLINE),
    "sweep": ("Sweep of 25 one-epoch runs", []),
}
SHAPES = {
    "conv:32,64:3:28": ("One epoch, 32 and 64 filters of 3×3", TORCH),
    "conv:5,13:5:28": ("One epoch, 5 and 13 filters", TORCH),
    "conv:16:5:28": ("One epoch, one stage of 16 filters", TORCH),
    "conv:8,16:5:20": ("One epoch, 8 and 16 filters, 20×20 images", TORCH),
    "conv:8,16:5:64": ("One epoch, 8 and 16 filters, 64×64 images", TORCH),
    "conv-score": ("Score 10,000 images, 16 and 32 filters", TORCH),
}
LONG: dict[str, tuple[str, list[str]]] = {
    "99.5": ("`Recipe::thorough()`", []),
    "committee": ("A committee of convolutional networks", []),
}
WORKLOADS = {**HEADLINE, **WIDE, **SHAPES, **LONG}
CELL = """let run: Run = Recipe::per_sample().hidden(&[{}]).train(&train)?;
let score: Score = run.network.score(&test)?;
run.figure().above(score.figure())"""


def output(command: list[str]) -> list[str]:
    # These pin OpenBLAS to an older processor, which would slow the peer.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    done = subprocess.run(command, cwd=NOTEBOOKS, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def last_line(command: list[str]) -> list[str]:
    return output(command)[-1].split()


def cell_seconds(kernel: Kernel, code: str, is_good: Callable[[Outcome], bool] = lambda outcome: outcome.ok) -> float:
    start = time.perf_counter()
    outcome = kernel.execute(code)
    if not is_good(outcome):
        sys.exit(outcome.text)
    return time.perf_counter() - start


@functools.cache
def kernel_seconds() -> dict[str, float]:
    def wait_for_picture(kernel: Kernel, code: str) -> float:
        return cell_seconds(kernel, code, lambda outcome: bool(outcome.pictures))

    restarts, cells = [], []
    for _ in range(3):
        start = time.perf_counter()
        with Kernel() as kernel:
            kernel.execute(PRELUDE)
            load = "let train: Dataset = Dataset::mnist_train()?; let test: Dataset = Dataset::mnist_test()?; train"
            wait_for_picture(kernel, load)
            restarts.append(time.perf_counter() - start)
            cells += [wait_for_picture(kernel, CELL.format(nodes)) for nodes in (199, 200, 201)]
    return {"restart": min(restarts), "cell": min(cells)}


@functools.cache
def peer_seconds(peer: str, workload: str) -> list[float]:
    here = Path(__file__).parent
    if peer == "torch":
        command = [os.environ["TORCH_PYTHON"], str(here / "peers_torch.py"), workload]
    else:
        command = [sys.executable, str(here / "peers.py"), peer, workload]
    return [float(word) for word in last_line(command)]


def medians(cells: list[tuple[Kernel, str]], count: int) -> list[float]:
    """Takes turns, so that a busy moment slows all alike."""
    return [statistics.median(times) for times in zip(*([cell_seconds(*cell) for cell in cells] for _ in range(count)))]


def relay_seconds(workload: str) -> tuple[float, str, float]:
    """Our time, and the name and time of the same thing without the relay's work."""
    with Kernel() as kernel:
        if workload == "empty-cell":
            with Kernel(name="stock") as stock:
                ours, theirs = medians([(kernel, "();"), (stock, "();")], 40)
            return ours, "the stock kernel", theirs
        kernel.execute(f"{PRELUDE}\nlet train: Dataset = Dataset::mnist_train()?;")
        cells = [(kernel, f"Recipe::per_sample().epochs(25){quiet}.train(&train)?;") for quiet in ("", ".quiet()")]
        ours, theirs = medians(cells, 7)
        return ours, "`quiet()`", theirs


def row(workload: str) -> str:
    description, peers = WORKLOADS[workload]
    # PyPI's PyTorch brings gigabytes of GPU code, so it is not installed with the other peers.
    peers = [peer for peer in peers if peer != "torch" or "TORCH_PYTHON" in os.environ]
    if workload in ("empty-cell", "live"):
        ours, name, plain = relay_seconds(workload)
        return f"| {description} | {ours:.3g} s | | {name} {plain:.3g} s | {plain / ours:.2f}× |"
    if workload in ("cell", "restart"):
        ours, accuracy = kernel_seconds()[workload], math.nan
    else:
        ours, accuracy = map(float, last_line(["cargo", "bench", "-q", "--bench", "workloads", "--", workload])[1:])
    # A cell includes compiling, so it is set against a peer's first call.
    theirs = [peer_seconds(p, "per-sample")[1] if workload == "cell" else peer_seconds(p, workload)[0] for p in peers]
    against = "; ".join(f"`{peer}` {seconds:.3g} s" for peer, seconds in zip(peers, theirs))
    ratios = "; ".join(f"{seconds / ours:.1f}×" for seconds in theirs)
    return (
        f"| {description} | {ours:.3g} s | {'' if math.isnan(accuracy) else f'{accuracy:.2%}'} | {against} | {ratios} |"
    )


def features() -> None:
    """Each feature's time in a program, and as a cell, on few images and on many."""
    lines = output(["cargo", "bench", "-q", "--bench", "features"])
    timed = [line.split(" ", 2) for line in lines]
    source = (NOTEBOOKS.parent / "mnist-core/benches/features.rs").read_text()
    lets, works = re.findall(r"^    (let \w+: .*)", source, re.M), re.findall(r"^    time!\((.*)\);", source, re.M)
    cells = []
    with Kernel() as kernel, tempfile.TemporaryDirectory() as folder:
        cell_seconds(kernel, f'{PRELUDE}\nlet folder: std::path::PathBuf = r"{folder}".into();')
        for images in dict.fromkeys(images for images, _, _ in timed):
            cell_seconds(kernel, "\n".join([f"let images: usize = {images};", *lets]))
            cells += [cell_seconds(kernel, f"let _ = std::hint::black_box({work});") for work in works]
    print("| feature | few images: program | cell | many: program | cell |\n|---|---|---|---|---|")
    for few, work in enumerate(works):
        times = [seconds for k in (few, few + len(works)) for seconds in (float(timed[k][1]), cells[k])]
        escaped = work.replace("|", "\\|")
        print(f"| `{escaped}` | {' | '.join(f'{seconds:.3f} s' for seconds in times)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo lab bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", help=f"headline (the default), wide, shapes, features, or any of: {' '.join(WORKLOADS)}"
    )
    groups = {"headline": list(HEADLINE), "wide": list(WIDE), "shapes": list(SHAPES)}
    chosen = [name for word in parser.parse_args().workloads or ["headline"] for name in groups.get(word, [word])]
    if chosen == ["features"]:
        return features()
    if unknown := set(chosen) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    print("| workload | mnist-core | test accuracy | peer | ratio |\n|---|---|---|---|---|")
    for workload in chosen:
        print(row(workload))


if __name__ == "__main__":
    main()
