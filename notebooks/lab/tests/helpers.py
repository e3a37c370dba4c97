"""What the tests of the real kernel share."""

import time

LOAD = "let train: Dataset = Dataset::mnist_train()?; let mut kept: u32 = 7;"


def run(kernel, code):
    outcome = kernel.execute(code)
    assert outcome.ok, outcome.text
    return outcome.text


def fail(kernel, code):
    outcome = kernel.execute(code)
    assert outcome.status == "error" and outcome.outputs[-1]["output_type"] == "error", outcome.text
    return outcome.text


def run_all(kernel, *cells):
    """Sends every cell at once, as Run All does."""
    return [kernel.wait(request) for request in [kernel.send(cell) for cell in cells]]


def interrupted(kernel, code, presses=1, after=0.4, then=()):
    """Presses Interrupt once the cell has been running for `after` seconds. `then` are the cells queued behind it."""
    requests = [kernel.send(cell) for cell in [f'println!("go");\n{code}', *then]]
    waiting = [presses]

    def press(outcome):
        if outcome.text.startswith("go") and waiting:
            time.sleep(after)
            for _ in range(waiting.pop()):
                kernel.manager.interrupt_kernel()
                time.sleep(0.05)

    outcome = kernel.wait(requests[0], press)
    assert not waiting, outcome.text
    assert [kernel.wait(request).status for request in requests[1:]] == ["aborted"] * len(then)
    return outcome
