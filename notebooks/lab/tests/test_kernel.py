"""A day of use in the real kernel. Linux only, since it reads /proc."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from helpers import LOAD, run
from rust_kernel import PRELUDE, Kernel


def status(kernel, field):
    text = run(kernel, 'println!("{}", std::fs::read_to_string("/proc/self/status")?);')
    return int(re.search(rf"{field}:\s*(\d+)", text)[1])


def test_mnist_and_training_fit_in_300_mb():
    with Kernel() as kernel:
        run(kernel, f"{PRELUDE}\n{LOAD}")
        run(kernel, "Recipe::per_sample().train(&train)?.network.score(&Dataset::mnist_test()?)?")
        assert status(kernel, "VmHWM") < 300_000


def test_reruns_leave_no_threads_and_little_memory(kernel):
    cell = """let run: Run = Recipe::per_sample().hidden(&[{}]).epochs(1).train(&train)?;
        let pad: Pad = run.network.drawing_pad()?;
        run.figure().above(run.network.score(&train.first(1000))?.figure())"""
    reruns = int(os.environ.get("RERUNS", "12"))
    for nodes in range(3):
        run(kernel, cell.format(197 + nodes))
    threads, memory = status(kernel, "Threads"), status(kernel, "RssAnon")
    for nodes in range(reruns):
        run(kernel, cell.format(200 + nodes % 20))
    grown = status(kernel, "RssAnon") - memory
    print(f"{reruns} re-runs: {grown} kB more, {status(kernel, 'VmRSS')} kB resident")
    assert status(kernel, "Threads") == threads and grown < 30_000 + 100 * reruns


def test_four_kernels_at_once_each_run_their_own_code():
    def work(kernel, number):
        run(kernel, PRELUDE)
        return [run(kernel, f"Network::new(&[{number}, {k}])?.sizes()") for k in (1, 2, 3)]

    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        kernels = [stack.enter_context(Kernel()) for _ in range(4)]
        results = list(pool.map(work, kernels, range(1, 5)))
    assert results == [[f"[{number}, {k}]" for k in (1, 2, 3)] for number in range(1, 5)]


def test_a_kernel_killed_in_mid_build_starts_again():
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        kernel.send("let sums: Array2<f32> = Array2::ones((9, 9)).dot(&Array2::eye(9)).mapv(f32::exp);")
        time.sleep(3)
        kernel.manager.signal_kernel(9)
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        assert run(kernel, "Dataset::mnist_test()?.len()") == "10000"


def test_a_cell_is_compiled_before_cargo_asks(kernel):
    run(kernel, "kept")
    compiler = run(kernel, 'print!("{}", include_str!("/proc/self/status"));')
    parent = re.search(r"PPid:\s*(\d+)", compiler)[1]
    assert Path(f"/proc/{parent}/cmdline").read_text().split("\0")[1] == "kernel"


def test_a_cell_sees_cargos_variables(kernel):
    assert run(kernel, "kept") and run(kernel, 'option_env!("CARGO_CRATE_NAME")') == 'Some("ctx")'
