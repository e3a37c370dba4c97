"""Drives real Jupyter Lab in headless Chromium. SCREENSHOTS names a folder to keep pictures in."""

import json
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from rust_kernel import NOTEBOOKS

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    log = tmp_path_factory.mktemp("lab") / "log"
    command = ["cargo", "lab", "--no-browser", "--port", "8971", f"--LabApp.user_settings_dir={log.parent}"]
    with log.open("w") as file:
        server = subprocess.Popen(command, cwd=NOTEBOOKS, stderr=file)
    try:
        while not (address := re.search(r"(http://127\.0\.0\.1:\d+)/lab\?token=(\w+)", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        yield address.groups()
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def open_notebook(lab, request):
    """Opens a copy, since Lab saves as it goes."""
    copy = NOTEBOOKS / f"{request.node.name}.ipynb"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1300, "height": 1500})

        def opened(name):
            shutil.copy(NOTEBOOKS / name, copy)
            page.goto(f"{lab[0]}/lab/tree/{copy.name}?token={lab[1]}&reset")
            expect(page.get_by_text("Rust | Idle")).to_be_visible()
            return page

        yield opened
        screenshot(page, request.node.name)
        browser.close()
    copy.unlink()


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def choose(page, menu, *items):
    page.locator(".lm-MenuBar-itemLabel", has_text=menu).click()
    for item in items:
        page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def cell_with(page, text):
    return page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=text)).first


def edit(cell, replace=None):
    editor = cell.locator(".cm-content")
    editor.click()
    if replace:
        text = "\n".join(editor.locator(".cm-line").all_text_contents())
        assert replace[0] in text
        cell.page.keyboard.press("Control+A")
        cell.page.keyboard.insert_text(text.replace(*replace))


def start(cell, replace=None):
    edit(cell, replace)
    # A quick cell shows its star too briefly for polling to see.
    watch = "e => { window.started = new Promise(r => new MutationObserver(r).observe(e, {childList: true})) }"
    cell.locator(".jp-InputPrompt").evaluate(watch)
    cell.page.keyboard.press("Control+Enter")
    cell.page.evaluate("window.started.then(() => true)")


def run(cell, replace=None):
    start(cell, replace)
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))


def picture(cell):
    image = cell.locator(".jp-OutputArea img")
    expect(image).not_to_have_js_property("naturalWidth", 0)
    return image.get_attribute("src")


def printed(page, code):
    """Runs code in a new cell below the current one."""
    page.keyboard.press("Escape")
    page.keyboard.press("b")
    page.keyboard.press("Enter")
    page.keyboard.insert_text(code)
    cell = cell_with(page, code)
    run(cell)
    return cell.locator(".jp-OutputArea-output").inner_text().strip()


def test_lab_needs_its_token(lab):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{lab[0]}/api/kernelspecs")
    assert list(json.load(urllib.request.urlopen(f"{lab[0]}/api/kernelspecs?token={lab[1]}"))["kernelspecs"]) == [
        "rust"
    ]


def test_train_edit_rerun_interrupt(open_notebook):
    page = open_notebook("03-train-and-score.ipynb")
    training = cell_with(page, "let hidden_nodes")
    assert picture(training), "a fresh, untrusted clone shows its pictures"
    run(cell_with(page, ":dep"))
    run(cell_with(page, "mnist_train"))
    run(training)
    wide, wide_score = picture(training), float(printed(page, "score.accuracy()"))

    run(training, ("usize = 200", "usize = 12"))
    narrow, narrow_score = picture(training), float(printed(page, "score.accuracy() + 0.0"))
    assert narrow != wide and 0.85 < narrow_score < 0.95 < 0.97 < wide_score

    start(training, ("usize = 5", "usize = 5000"))
    frames = {picture(training)}
    while len(frames) < 3:
        expect(training.locator(".jp-OutputArea img")).not_to_have_attribute("src", picture(training))
        frames.add(picture(training))
    screenshot(page, "live")
    page.locator('[data-command="notebook:interrupt-kernel"]').first.click()
    expect(training).to_contain_text("The network so far is kept")
    assert picture(training) and printed(page, "(run.interrupted, train.len())") == "(true, 60000)"


def test_run_all_stops_at_an_error(open_notebook):
    page = open_notebook("03-train-and-score.ipynb")
    training, later = cell_with(page, "let hidden_nodes"), cell_with(page, "network.predict")
    choose(page, "Run", "Run All Cells")
    expect(later.locator(".jp-InputPrompt")).to_have_text("[4]:")
    expect(page.get_by_text("Rust | Idle")).to_be_visible()

    edit(training, ("f64 = 0.1", "f64 = 1"))
    page.set_viewport_size({"width": 1300, "height": 650})
    choose(page, "Settings", "Theme", "JupyterLab Dark")
    expect(page.locator("#jupyterlab-splash")).to_be_hidden()
    choose(page, "Run", "Run All Cells")
    expect(training.get_by_text("mismatched types")).to_be_in_viewport()
    expect(page.get_by_text("Rust | Idle")).to_be_visible()
    expect(later.locator(".jp-InputPrompt")).to_have_text("[ ]:")
    expect(page.locator(".jp-OutputArea img")).to_have_count(0)
    expect(training.get_by_text("mismatched types")).to_be_in_viewport()


def test_draw_a_digit(open_notebook):
    page = open_notebook("08-your-own-handwriting.ipynb")
    for text in (":dep", "let network"):
        run(cell_with(page, text))
    page.keyboard.press("Escape")
    for _ in range(10):
        page.keyboard.press("ArrowDown")
    pad = cell_with(page, "drawing_pad")
    expect(pad.get_by_text("The drawing pad is not running")).to_be_visible()
    run(pad)
    canvas = pad.locator("canvas").first
    for label, stroke in [
        (7, [(70, 60), (210, 60), (120, 240)]),
        (2, [(80, 90), (140, 50), (195, 100), (80, 230), (215, 225)]),
    ]:
        pad.get_by_role("button", name="Clear").click()
        expect(pad).to_contain_text("No answer yet")
        canvas.hover(position={"x": stroke[0][0], "y": stroke[0][1]})
        box = canvas.bounding_box()
        page.mouse.down()
        for x, y in stroke[1:]:
            page.mouse.move(box["x"] + x, box["y"] + y, steps=8)
        page.mouse.up()
        page.wait_for_timeout(1000)
        expect(pad).to_contain_text(f"Answer {label}")
    pad.locator(".cm-content").click()
    assert printed(page, "network.predict(&pad.digit()?)?.label") == "2"
