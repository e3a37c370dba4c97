"""Points Jupyter's client at the launcher, as an outside program would."""

import json
import subprocess
from pathlib import Path

import pytest
from helpers import LOAD, run
from rust_kernel import PRELUDE, Kernel

CHECKOUT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session", autouse=True)
def kernelspec(tmp_path_factory):
    subprocess.run(["cargo", "lab", "setup"], cwd=CHECKOUT, check=True)
    folder = tmp_path_factory.mktemp("jupyter")
    argv = [
        "cargo",
        "run",
        "-q",
        "--profile=launcher",
        "--manifest-path",
        str(CHECKOUT / "Cargo.toml"),
        "-p",
        "lab",
        "kernel",
    ]
    spec = {
        "argv": [*argv, "{connection_file}"],
        "display_name": "Rust",
        "language": "rust",
        "interrupt_mode": "signal",
    }
    (folder / "kernels/rust").mkdir(parents=True)
    (folder / "kernels/rust/kernel.json").write_text(json.dumps(spec))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(folder))
        yield


@pytest.fixture(scope="session")
def shared_kernel():
    with Kernel() as kernel:
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    """With the crate, `train` and `kept`, whatever the last test did."""
    variables = shared_kernel.execute(":vars").text
    if "train: " not in variables or "kept: " not in variables:
        run(shared_kernel, PRELUDE)
        run(shared_kernel, LOAD)
    return shared_kernel
