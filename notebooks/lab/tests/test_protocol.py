"""The relay is a proper Jupyter kernel."""

import json
import subprocess
from queue import Empty

import jupyter_kernel_test
import pytest
from helpers import fail, run
from rust_kernel import NOTEBOOKS, Kernel


class TestConformance(jupyter_kernel_test.KernelTests):
    kernel_name = "rust"
    language_name = "Rust"
    file_extension = ".rs"
    code_hello_world = 'println!("hello, world");'
    code_stderr = 'eprintln!("oops");'
    code_generate_error = 'panic!("oops");'
    code_execute_result = [{"code": "1 + 2", "result": "3"}]
    code_display_data = [
        {"code": r'println!("EVCXR_BEGIN_CONTENT text/html\nhi\nEVCXR_END_CONTENT");', "mime": "text/html"}
    ]
    completion_samples = [{"text": "String::from_utf8_unch", "matches": {"from_utf8_unchecked(bytes)"}}]
    complete_code_samples = ["1", "fn f() {}"]
    incomplete_code_samples = ["fn f() {", '"text']
    code_inspect_sample = "String"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.kc.execute("1", reply=True, timeout=600)


def test_completion_and_docs_know_our_types(kernel):
    reply = kernel.client.complete("Recipe::fast().lea", reply=True, timeout=120)
    assert any(match.startswith("learning_rate") for match in reply["content"]["matches"])
    assert "How to build and train a network" in run(kernel, ":doc Recipe")


def test_input_passes_through(kernel):
    # What the evcxr_input crate does.
    cell = 'println!("EVCXR_INPUT_REQUEST:Name?"); std::io::stdin().lines().next().unwrap()?'
    request = kernel.client.execute(cell, allow_stdin=True)
    assert kernel.client.get_stdin_msg(timeout=120)["content"] == {"prompt": "Name?", "password": False}
    kernel.client.input("手写")
    assert kernel.wait(request).text == '"手写"'
    assert run(kernel, cell) == '""'


def test_restart_and_shutdown():
    with Kernel() as kernel:
        run(kernel, "let old: u8 = 1;")
        process = kernel.manager.provisioner.process
        kernel.manager.restart_kernel()
        kernel.client.wait_for_ready(timeout=120)
        assert process.returncode == 0 and "cannot find value `old`" in fail(kernel, "old")


def test_a_message_with_the_wrong_signature_is_ignored(kernel):
    session = kernel.client.session
    key, session.key = session.key, b"wrong"
    kernel.send("kept = 0;")
    session.key = key
    with pytest.raises(Empty):
        kernel.client.get_shell_msg(timeout=1)
    assert run(kernel, "kept") == "7"


@pytest.mark.parametrize(("change", "words"), [({"ip": "0.0.0.0"}, "only on this machine"), ({"key": ""}, "signed")])
def test_an_open_connection_is_refused(tmp_path, change, words):
    fields = {"transport": "tcp", "ip": "127.0.0.1", "key": "k", "signature_scheme": "hmac-sha256"}
    (tmp_path / "kernel.json").write_text(json.dumps({**fields, **change}))
    done = subprocess.run(["cargo", "lab", "kernel", tmp_path / "kernel.json"], cwd=NOTEBOOKS, capture_output=True)
    assert done.returncode != 0 and words in done.stderr.decode()
