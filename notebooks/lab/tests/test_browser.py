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


def draw(canvas, stroke, button="left"):
    canvas.hover(position={"x": stroke[0][0], "y": stroke[0][1]})
    box, mouse = canvas.bounding_box(), canvas.page.mouse
    mouse.down(button=button)
    for x, y in stroke[1:]:
        mouse.move(box["x"] + x, box["y"] + y, steps=8)
    mouse.up(button=button)
    canvas.page.wait_for_timeout(700)


def ink(canvas):
    return canvas.evaluate(
        "c => c.getContext('2d').getImageData(0, 0, 280, 280).data.filter((a, k) => k % 4 == 3 && a).length"
    )


def scrolled_to(page, text):
    """Lab draws only the cells in view."""
    page.keyboard.press("Escape")
    for _ in range(40):
        if cell_with(page, text).count():
            break
        page.keyboard.press("ArrowDown")
    return cell_with(page, text)


def test_draw_a_digit(open_notebook):
    page = open_notebook("08-your-own-handwriting.ipynb")
    for text in (":dep", "let network"):
        run(cell_with(page, text))
    pad = scrolled_to(page, "drawing_pad")
    expect(pad.get_by_text("The drawing pad is not running")).to_be_visible()
    run(pad, ("taught", "network"))
    canvas = pad.locator("canvas").first
    seven, two = [(70, 60), (210, 60), (120, 240)], [(80, 90), (140, 50), (195, 100), (80, 230), (215, 225)]
    for label, stroke in [(7, seven), (2, two)]:
        pad.get_by_role("button", name="Clear").click()
        expect(pad).to_contain_text("No answer yet")
        draw(canvas, stroke)
        expect(pad).to_contain_text(f"Answer {label}")
    expect(pad).to_contain_text("holds a copy of the network")

    before = ink(canvas)
    draw(canvas, seven, button="middle")
    assert ink(canvas) == before
    canvas.hover(position={"x": 80, "y": 90})
    page.mouse.down()
    for kind in ("pointerdown", "pointermove", "pointerup"):
        second_finger = {"pointerId": 99, "buttons": 1, "clientX": canvas.bounding_box()["x"] + 270}
        canvas.dispatch_event(kind, second_finger)
    page.mouse.up()
    assert ink(canvas) < before + 100

    page.route(re.compile(r"/[0-9a-f]{32}$"), lambda route: route.abort())
    draw(canvas, two[-2:])
    expect(pad.get_by_text("The kernel did not answer")).to_be_visible()
    expect(canvas).to_be_visible()
    page.unroute_all()
    draw(canvas, two[-2:])
    expect(pad).to_contain_text("Answer 2")
    pad.locator(".cm-content").click()
    assert printed(page, "network.predict(&pad.digit()?)?.label") == "2"

    # Showing it again loads its page afresh, as a reload does.
    printed(page, "pad.show();")
    again = cell_with(page, "pad.show();")
    expect(again).to_contain_text("Answer 2")
    assert ink(again.locator("canvas").first) == ink(canvas)
