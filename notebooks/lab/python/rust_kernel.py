"""Runs cells in the Rust kernel, and tells which of them failed."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.manager import start_new_kernel

NOTEBOOKS = Path(__file__).resolve().parents[2]
PRELUDE = ':dep mnist-core = { path = "../mnist-core" }\nuse mnist_core::prelude::*;'
# The kernel says "ok" after a panic or a failed `?`, but it forgets the variables of such a cell.
WITNESS = "cargo_lab_finished"
LEADING_COMMANDS = re.compile(r"(?:[ \t]*(?::.*|//.*)?(?:\n|\Z))*")


@dataclass
class Outcome:
    """What a cell gave. The outputs are in the notebook file's form."""

    ok: bool = True
    outputs: list[dict[str, Any]] = field(default_factory=list)

    def add(self, kind: str, content: dict[str, Any]) -> None:
        last = self.outputs[-1] if self.outputs else {}
        if kind == "stream" and last.get("name") == content["name"]:
            last["text"] += content["text"]
        elif kind in ("stream", "execute_result", "error"):
            self.outputs.append({"output_type": kind, **content})
        self.ok &= kind != "error"

    @property
    def text(self) -> str:
        parts = (
            output.get("text") or "\n".join(output.get("traceback", [])) or output.get("data", {}).get("text/plain", "")
            for output in self.outputs
        )
        return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(parts))


class Kernel:
    """One kernel, started from the kernelspec. Use it in a `with` block."""

    def __init__(self, folder: Path = NOTEBOOKS) -> None:
        self.manager, self.client = start_new_kernel(kernel_name="rust", cwd=str(folder), startup_timeout=600)

    def __enter__(self) -> "Kernel":
        return self

    def __exit__(self, *_: object) -> None:
        self.manager.shutdown_kernel(now=True)
        self.client.stop_channels()

    def send(self, code: str) -> str:
        return str(self.client.execute(code, allow_stdin=False))

    def wait(self, request: str) -> Outcome:
        outcome = Outcome()
        while True:
            try:
                message = self.client.get_iopub_msg(timeout=1)
            except Empty:
                if self.manager.is_alive():
                    continue
                outcome.add("error", {"ename": "Dead", "evalue": "", "traceback": ["The kernel died."]})
                return outcome
            outcome.add(message["msg_type"], message["content"])
            if (
                message["content"].get("execution_state") == "idle"
                and message["parent_header"].get("msg_id") == request
            ):
                return outcome

    def execute(self, code: str) -> Outcome:
        """Runs the cell exactly as Jupyter Lab does."""
        return self.wait(self.send(code))

    def check(self, code: str) -> Outcome:
        """Runs the cell, and counts a panic or a failed `?` as a failure too."""
        commands = LEADING_COMMANDS.match(code)
        start = commands.end() if commands else 0
        if start == len(code):
            return self.execute(code)
        outcome = self.execute(f"{code[:start]}let {WITNESS}: bool = true;\n{code[start:]}")
        if outcome.ok:
            # Printed lines travel apart from the reply, and can arrive just after it.
            time.sleep(0.03)
            variables = self.execute(":vars")
            outcome.ok = WITNESS in variables.text
            for late in variables.outputs:
                if late["output_type"] == "stream":
                    outcome.add("stream", {"name": late["name"], "text": late["text"]})
        return outcome
