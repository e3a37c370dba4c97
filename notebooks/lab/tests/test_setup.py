"""The launcher on machines that differ from the developer's."""

import json
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlparse

import pytest
from helpers import run
from rust_kernel import NOTEBOOKS, PRELUDE, Kernel

CHECKOUT = NOTEBOOKS.parent


def lab(*arguments, **environment):
    done = subprocess.run(["cargo", "lab", *arguments], cwd=CHECKOUT, env={**os.environ, **environment}, text=True)
    assert done.returncode == 0


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_moved_second_clone_reuses_the_dependencies_and_shows_its_build(tmp_path, monkeypatch):
    clone = tmp_path / "another name"
    shutil.copytree(CHECKOUT, clone, symlinks=True, ignore=shutil.ignore_patterns("target", ".git", "output"))
    monkeypatch.setenv("MNIST_LAB_CHECKOUT", str(clone))
    shown = set()
    with Kernel(clone / "notebooks") as kernel:
        outcome = kernel.wait(kernel.send(f"{PRELUDE}\nDataset::mnist_test()?"), lambda so_far: shown.add(so_far.text))
        assert any("being built" in text for text in shown) and len(outcome.outputs) == len(outcome.pictures) == 1
        cache = Path(run(kernel, ":last_compile_dir").strip()).parents[3]
        log = (cache / "setup-mnist-core-for-the-kernel.log").read_text()
        assert "Compiling mnist-core" in log and "Compiling ndarray" not in log

        run(kernel, "let network: Network = Network::new(&[2, 3])?;")
        source = clone / "mnist-core/src/network/mod.rs"
        source.write_text(source.read_text().replace('"Network({}', '"Edited({}'))
        assert run(kernel, 'println!("{network:?}");').startswith("Edited(2-3")

    monkeypatch.delenv("MNIST_LAB_CHECKOUT")
    before = set((cache / "checkouts").iterdir())
    shutil.rmtree(clone)
    lab("setup")
    assert set((cache / "checkouts").iterdir()) < before


def test_another_rust_first_on_path_and_another_mnist_core(tmp_path, monkeypatch):
    launcher = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=CHECKOUT)
    spec = {"argv": [f"{json.loads(launcher)['target_directory']}/launcher/lab", "kernel", "{connection_file}"]}
    (tmp_path / "kernels/rust").mkdir(parents=True)
    (tmp_path / "kernels/rust/kernel.json").write_text(json.dumps({**spec, "display_name": "Rust"}))
    for name in ("rustc", "cargo"):
        script(tmp_path / name, "exit 1")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "mnist-core"\nversion = "0.1.0"\n[lib]\npath = "lib.rs"')
    (tmp_path / "lib.rs").write_text("pub fn other() -> Vec<u8> { vec![1] }")
    with Kernel(tmp_path) as kernel:
        assert run(kernel, ':dep mnist-core = { path = "." }\nlet inferred = mnist_core::other(); inferred') == "[1]"


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ('std::fs::metadata(".")?.mode()', "u32"),
        ("(0..3).map(|k| &k * 2).collect::<Vec<_>>()", "Vec<i32>"),
        ('format!("{kept}").len().pow(2)', "usize"),
        ("Recipe::fast().epochs(0).train(&train)?.history.points.clone().len()", "usize"),
    ],
)
def test_types_are_inferred(kernel, value, kind):
    run(kernel, f"use std::os::unix::fs::MetadataExt; let inferred = {value};")
    assert run(kernel, ":type inferred") == f"inferred: {kind}"


def test_an_installed_kernel_runs_in_another_jupyter_without_the_shells_path(tmp_path):
    lab("install-kernel", JUPYTER_DATA_DIR=str(tmp_path))
    notebook = shutil.copy(NOTEBOOKS / "01-digits.ipynb", tmp_path)
    cells = json.loads(Path(notebook).read_text())
    cells["cells"] = [{**cells["cells"][1], "source": PRELUDE.replace("..", str(CHECKOUT)) + "Dataset::mnist_test()?"}]
    Path(notebook).write_text(json.dumps(cells))
    bare = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin", "JUPYTER_DATA_DIR": str(tmp_path)}
    execute = [Path(sys.executable).with_name("jupyter-execute"), "--kernel_name=mnist-core", "--inplace", notebook]
    subprocess.run(execute, env=bare, check=True)
    lab("html", notebook)
    assert "data:image/png;base64" in (tmp_path / "01-digits.html").read_text()


def test_the_browser_gets_a_private_page_in_a_visible_folder(tmp_path):
    browser = script(tmp_path / "browser", f'echo "$1" > {tmp_path}/opening; mv {tmp_path}/opening {tmp_path}/opened')
    server = subprocess.Popen(["cargo", "lab", "--port=8972"], cwd=CHECKOUT, env={**os.environ, "BROWSER": browser})
    try:
        while not (tmp_path / "opened").exists():
            assert server.poll() is None
            time.sleep(0.2)
        url = (tmp_path / "opened").read_text().strip()
        page = Path(urlparse(url).path)
        assert "token" not in url and "token=" in page.read_text()
        assert page.parent.parent == Path.home() and not page.parent.name.startswith(".")
        assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
    finally:
        server.terminate()
        server.wait()
    assert not page.parent.exists()


def test_clean_removes_only_what_is_ours(tmp_path):
    for path in ("evcxr-0.22.0/bin/kernel", "checkouts/1/template/built", "setup-JupyterLab.log", "thesis/draft"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    lab("clean", MNIST_LAB_CACHE=str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["thesis"]


def test_clean_refuses_while_a_kernel_runs(kernel):
    done = subprocess.run(["cargo", "lab", "clean"], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode != 0 and "shut Jupyter down" in done.stderr and run(kernel, "kept") == "7"
