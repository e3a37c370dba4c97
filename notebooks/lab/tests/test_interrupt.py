"""Interrupt stops everything, and costs no earlier variable."""

import os
import pty
import signal
import sys
import time
from pathlib import Path

import pytest
from helpers import LOAD, fail, interrupted, run
from rust_kernel import NOTEBOOKS, PRELUDE, Kernel

ENDLESS = "Recipe::per_sample().epochs(9999)"


@pytest.mark.parametrize(
    "recipe",
    ["per_sample().quiet()", "accurate().schedule(Schedule::Constant)", "full_batch().optimiser(Optimiser::Lbfgs)"],
)
def test_the_network_so_far_is_kept_and_says_so(kernel, recipe):
    code = f"let run: Run = Recipe::{recipe}.epochs(9999).train(&train.first(20000))?; run.network.score(&train)?; run"
    outcome = interrupted(kernel, code, presses=5, after=1, then=["kept = 0;"])
    assert outcome.ok and "The network so far is kept" in outcome.text
    assert "interrupted after" in run(kernel, "run.figure()")
    run(kernel, "assert!(kept == 7 && run.interrupted && run.network.score(&train)?.accuracy() > 0.5);")


def test_a_sweeps_finished_runs_are_kept(kernel):
    sweep = "Recipe::per_sample().epochs(1).sweep().hidden(&[20]).seeds(5000).train(&train.first(3000))?"
    assert "finished runs of 5000 are kept" in interrupted(kernel, f"let tuning: Tuning = {sweep}; tuning").text
    run(kernel, "assert!(tuning.interrupted && tuning.best()?.accuracies.len() > 1);")
    outcome = interrupted(kernel, f"{ENDLESS}.sweep().hidden(&[20]).train(&train)?.figure()")
    assert "Interrupted before any run" in outcome.text


def test_no_training_starts_after_the_press(kernel):
    code = f'for nodes in [50, 100, 200] {{ {ENDLESS}.hidden(&[nodes]).train(&train)?; println!("{{nodes}} nodes"); }}'
    outcome = interrupted(kernel, code, then=[f"{ENDLESS}.train(&train)?"])
    assert outcome.status == "error" and "50 nodes" in outcome.text and "100 nodes" not in outcome.text


@pytest.mark.parametrize(
    "code",
    [
        "let j = Recipe::fast().cost_function(&train.first(9))?; loop { j.cost_and_gradient(&j.start())?; }",
        "let mut net = Network::new(&[2, 2])?; loop { net.train_step(&[0.0; 2], &[0.0; 2], 0.1)?; }",
        "let mut w = Array2::<f32>::eye(99); for _ in 0..99999 { for k in 0..99999 { w = w.dot(&w) * k as f32; } }",
        "fn spin() { while std::hint::black_box(true) {} } spin();",
        "loop {}",
        'loop { println!("{kept}"); }',
        "(0..9999).map(|_| train.resized(100, 100).map(drop)).collect::<Result<(), _>>()?;",
        "(0..9999).map(|_| Dataset::mnist_train().map(drop)).collect::<Result<(), _>>()?;",
        "Network::new(&[784, 60000, 10])?.score(&train)?",
    ],
)
def test_long_work_ends_and_earlier_variables_stay(kernel, code):
    outcome = interrupted(kernel, f"kept += 1; {code}", then=["kept = 0;"])
    assert outcome.outputs[-1]["ename"] == "Interrupted" and "force" not in outcome.outputs[-1]["evalue"]
    assert run(kernel, "kept -= 1; (kept, train.len())") == "(7, 60000)"


def test_a_cell_that_is_compiling_does_not_run(kernel):
    slow = "const N: u64 = { let mut n = 0; while n < 900_000 { n += 1; } n };"
    request = kernel.send(f'let kept: u32 = 0; {{ {slow} println!("ran {{N}}"); }}')
    time.sleep(0.2)
    kernel.manager.interrupt_kernel()
    outcome = kernel.wait(request)
    assert outcome.status == "error" and "did not run" in outcome.text and "ran 9" not in outcome.text
    assert run(kernel, "kept") == "7"


@pytest.mark.parametrize("before", ["kept;", ":clear", "use std::{self, io};", ":preserve_vars_on_panic 1"])
def test_a_press_has_no_effect_on_later_cells(kernel, before):
    kernel.execute(before)
    run(kernel, f"{PRELUDE}\n{LOAD}")
    interrupted(kernel, f"{ENDLESS}.train(&train)?")
    kernel.manager.interrupt_kernel()
    time.sleep(0.2)
    run(kernel, "assert!(kept == 7 && !Recipe::fast().train(&train)?.interrupted);")
    run(kernel, ":clear")


def test_what_cannot_be_stopped_is_ended_by_force(kernel):
    def press_twice(outcome):
        if outcome.text == "go\n" or outcome.text.endswith("loses every variable.\n"):
            kernel.manager.interrupt_kernel()

    outcome = kernel.wait(kernel.send('println!("go"); std::thread::park();'), press_twice)
    assert "ended by force" in outcome.text and "Every variable is lost" in outcome.text
    assert "was lost" in fail(kernel, "kept")
    assert run(kernel, "Dataset::mnist_test()?.len()") == "10000"


def marked_processes(mark):
    def is_marked(process):
        try:
            return mark.encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    return [int(process.name) for process in Path("/proc").glob("[0-9]*") if is_marked(process)]


def assert_all_end(mark):
    deadline = time.monotonic() + 20
    while marked_processes(mark) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert marked_processes(mark) == []


def test_closing_the_terminal_leaves_nothing_running(tmp_path):
    client = f"""from rust_kernel import *
kernel = Kernel()
request = kernel.send(PRELUDE + '{ENDLESS}.train(&Dataset::mnist_train()?)?')
kernel.wait(request, lambda it: it.pictures and print("go"))"""
    process, terminal = pty.fork()
    if process == 0:
        environment = {**os.environ, "PYTHONPATH": str(NOTEBOOKS / "lab/python"), "TEST_MARK": str(tmp_path)}
        os.execve(sys.executable, [sys.executable, "-c", client], environment)
    while b"go" not in os.read(terminal, 1000).split():
        pass
    assert len(marked_processes(str(tmp_path))) >= 4
    os.close(terminal)
    os.waitpid(process, 0)
    assert_all_end(str(tmp_path))


def test_killing_the_relay_leaves_nothing_running(monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_MARK", str(tmp_path))
    with Kernel() as kernel:
        run(kernel, 'std::process::Command::new("sleep").arg("999").spawn()?;')
        os.kill(kernel.manager.provisioner.pid, signal.SIGKILL)
        assert_all_end(str(tmp_path))
