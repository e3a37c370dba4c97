"""A day of use in the real kernel. Linux only, since it reads /proc."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from rust_kernel import NOTEBOOKS, PRELUDE, Kernel

LOAD = "let train: Dataset = Dataset::mnist_train()?; let mut kept: u32 = 7;"
START = 'println!("go");'


def run(kernel, code):
    outcome = kernel.check(code)
    assert outcome.ok, outcome.text
    return outcome.text


def interrupted(kernel, code, after="go", presses=1):
    """Presses Interrupt soon after the cell has printed `after`."""
    request = kernel.send(START + code)
    while after not in (message := kernel.client.get_iopub_msg(timeout=120))["content"].get("text", ""):
        assert message["msg_type"] != "error", message["content"]
    time.sleep(0.4)
    for _ in range(presses):
        kernel.manager.interrupt_kernel()
        time.sleep(0.05)
    text = kernel.wait(request).text
    time.sleep(0.1)
    return text + kernel.execute(":vars").text


@pytest.fixture(scope="module")
def kernel():
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        run(kernel, LOAD)
        yield kernel


def status(kernel, field):
    text = run(kernel, 'println!("{}", std::fs::read_to_string("/proc/self/status")?);')
    return int(re.search(rf"{field}:\s*(\d+)", text)[1])


def test_mnist_and_training_fit_in_300_mb(kernel):
    run(kernel, "Recipe::per_sample().train(&train)?.network.score(&Dataset::mnist_test()?)?")
    assert status(kernel, "VmHWM") < 300_000


@pytest.mark.parametrize(
    "recipe", ["per_sample()", "accurate().schedule(Schedule::Constant)", "full_batch().optimiser(Optimiser::Lbfgs)"]
)
def test_interrupt_keeps_the_network_so_far(kernel, recipe):
    code = f"let run: Run = Recipe::{recipe}.epochs(9999).train(&train.first(20000))?; run.network.score(&train)?"
    assert "The network so far is kept" in interrupted(kernel, code, after="left", presses=5)
    run(kernel, "assert!(kept == 7 && run.interrupted && run.network.score(&train)?.accuracy() > 0.5);")


def test_interrupt_keeps_a_sweeps_finished_runs(kernel):
    sweep = "Recipe::per_sample().epochs(1).sweep().hidden(&[20]).seeds(5000).train(&train.first(3000))?"
    assert "finished runs of 5000 are kept" in interrupted(kernel, f"let tuning: Tuning = {sweep}; tuning", "left")
    run(kernel, "assert!(tuning.interrupted && tuning.best()?.accuracies.len() > 1);")


@pytest.mark.parametrize(
    "code",
    [
        "let j = Recipe::fast().cost_function(&train.first(9))?; loop { kept += 1; j.cost_and_gradient(&j.start())?; }",
        "let mut net = Network::new(&[2, 2])?; loop { net.train_step(&[0.0; 2], &[0.0; 2], 0.1)?; kept += 1; }",
    ],
)
def test_interrupt_ends_a_learners_loop_and_keeps_its_work(kernel, code):
    assert "interrupted" in interrupted(kernel, f"if kept > 0 {{ {code} }};")
    run(kernel, "assert!(kept > 7); kept = 7;")


def test_interrupt_while_idle_is_harmless(kernel):
    kernel.manager.interrupt_kernel()
    time.sleep(0.2)
    run(kernel, "assert!(kept == 7 && !Recipe::fast().train(&train)?.interrupted);")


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


def test_users_text_stays_text(kernel):
    nasty = r'"<script>\"\nEVCXR_END_CONTENT\nEVCXR_BEGIN_CONTENT text/html\nEVCXR_EXECUTION_COMPLETE"'
    for code in [f"Figure::default().titled({nasty})", f"Dataset::load({nasty})", f"Dataset::load({nasty})?"]:
        outcome = kernel.execute(code)
        assert not any("text/html" in output.get("data", {}) for output in outcome.outputs)
        assert "<script>" in outcome.text + kernel.execute("kept").text
    assert run(kernel, "kept + 1") == "8"


def test_completion_and_docs_know_our_types(kernel):
    reply = kernel.client.complete("Recipe::fast().lea", reply=True, timeout=120)
    assert any(match.startswith("learning_rate") for match in reply["content"]["matches"])
    assert "How to build and train a network" in kernel.execute(":doc Recipe").text


def test_an_edited_type_is_never_misread(kernel):
    # No module names this file, so nothing is rebuilt.
    edit = NOTEBOOKS.parent / "mnist-core/src/edited_by_a_test.rs"
    try:
        edit.write_text("fn harmless() {}\n")
        assert run(kernel, "kept") == "7"
        edit.write_text("pub struct Changed(u8);\n")
        assert "A type in mnist-core was edited" in kernel.execute("kept").text + kernel.execute(":vars").text
    finally:
        edit.unlink()
    run(kernel, LOAD)


def test_an_endless_loop_can_be_stopped_every_time():
    with Kernel() as kernel:
        for _ in range(2):
            assert "ended by force" in interrupted(kernel, "while std::hint::black_box(true) {};")
        assert run(kernel, "1 + 1") == "2"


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
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        assert run(kernel, "Dataset::mnist_test()?.len()") == "10000"
