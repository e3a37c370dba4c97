"""Runs cells in the Rust kernel, and gathers their outputs as Jupyter Lab does."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from typing import Any, Callable

from jupyter_client.manager import start_new_kernel

NOTEBOOKS = Path(__file__).resolve().parents[2]
PRELUDE = ':dep mnist-core = { path = "../mnist-core" }\nuse mnist_core::prelude::*;'

Json = dict[str, Any]


@dataclass
class Outcome:
    """What a cell gave. The outputs are in the notebook file's form."""

    status: str = "error"
    outputs: list[Json] = field(default_factory=list)
    displays: dict[str, Json] = field(default_factory=dict)
    updates: int = 0

    def add(self, kind: str, content: Json) -> None:
        last = self.outputs[-1] if self.outputs else {}
        display_id = content.pop("transient", {}).get("display_id")
        if kind == "stream" and last.get("name") == content["name"]:
            last["text"] += content["text"]
        elif kind in ("stream", "display_data", "execute_result", "error"):
            self.outputs.append({"output_type": kind, **content})
            self.displays[display_id] = self.outputs[-1]
        elif kind == "update_display_data":
            self.displays.get(display_id, {}).update(content)
            self.updates += 1
        elif kind == "clear_output":
            self.outputs.clear()

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def pictures(self) -> list[str]:
        return [output["data"]["image/png"] for output in self.outputs if "image/png" in output.get("data", {})]

    @property
    def text(self) -> str:
        parts = (
            output.get("text") or "\n".join(output.get("traceback", [])) or output.get("data", {}).get("text/plain", "")
            for output in self.outputs
        )
        return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(parts))


class Kernel:
    """One kernel, started from the kernelspec. Use it in a `with` block."""

    def __init__(self, folder: Path = NOTEBOOKS, name: str = "rust") -> None:
        self.manager, self.client = start_new_kernel(kernel_name=name, cwd=str(folder), startup_timeout=600)

    def __enter__(self) -> "Kernel":
        return self

    def __exit__(self, *_: object) -> None:
        self.manager.shutdown_kernel()
        self.client.stop_channels()

    def send(self, code: str) -> str:
        return str(self.client.execute(code, allow_stdin=False))

    def wait(self, request: str, on_output: Callable[[Outcome], None] = lambda _: None) -> Outcome:
        outcome = Outcome()
        while True:
            message = self.next_about(request, self.client.get_iopub_msg)
            if message["content"].get("execution_state") == "idle":
                outcome.status = self.next_about(request, self.client.get_shell_msg)["content"]["status"]
                return outcome
            outcome.add(message["msg_type"], message["content"])
            on_output(outcome)

    def execute(self, code: str) -> Outcome:
        return self.wait(self.send(code))

    def next_about(self, request: str, receive: Callable[..., Json]) -> Json:
        while self.manager.is_alive():
            try:
                message = receive(timeout=1)
            except Empty:
                continue
            if message["parent_header"].get("msg_id") == request:
                return message
        raise RuntimeError("the kernel died")
