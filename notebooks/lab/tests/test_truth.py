"""A notebook never shows a false result, and an error says what to do."""

import pytest
from helpers import fail, run, run_all
from rust_kernel import NOTEBOOKS, PRELUDE, Kernel


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("let rate: f64 = 1;", "mismatched types"),
        ("let rate = kpet;", "cannot find value `kpet`"),
        ("let rate = (1;", "no partner"),
        ("let rate: f64 = 1.0", "expected `;`"),
        ("let rate: f64 = [1.0][kept as usize];", "index out of bounds"),
        ("let rate: u32 = kept - 8;", "overflow"),
        ("let rate: f64 = 1.0; train.digit(60000)?", "there is no digit 60000"),
        ('print!("no end of line"); "x".parse::<u8>()?;', "invalid digit"),
        ("let rate: f64 = 1.0; if kept > 0 { return Ok(()); } train.digit(0)?;", "returned before its end"),
    ],
)
def test_run_all_stops_at_a_failure(kernel, cell, words):
    before, failed, *later = run_all(kernel, "kept", cell, "kept = 0;", "train")
    assert (before.text, failed.status) == ("7", "error") and words in failed.text
    assert "lab_cell" not in failed.text and "EVCXR" not in failed.text
    assert [(outcome.status, outcome.outputs) for outcome in later] == [("aborted", [])] * 2
    assert run(kernel, "kept") == "7"


def test_a_client_may_ask_to_go_on_after_an_error(kernel):
    requests = [kernel.client.execute(cell, stop_on_error=False) for cell in ("panic!()", "kept")]
    assert [kernel.wait(request).status for request in requests] == ["error", "ok"]


def test_a_last_expression_is_a_picture_whatever_else_it_does():
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        assert kernel.execute("Dataset::mnist_test()?.digit(3)?").pictures
        run(kernel, "let test = Dataset::mnist_test()?; let recipe = Recipe::per_sample();")
        outcome = kernel.execute("recipe.epochs(1).train(&test)?")
        assert [output["output_type"] for output in outcome.outputs] == ["execute_result"] and outcome.pictures
        assert "`recipe` was moved away by cell [4]" in fail(kernel, "recipe")


def test_a_save_is_never_silent(kernel, tmp_path):
    save = f'Network::new(&[2, 2])?.save("{tmp_path}/nowhere/net.safetensors")'
    assert "Put `?`" in fail(kernel, f"{save};")
    assert "`.show()`" in fail(kernel, "train.gallery();")
    run(kernel, f"{save}?;")
    assert (tmp_path / "nowhere/net.safetensors").exists()


def test_output_comes_in_order_under_its_own_cell(kernel):
    cell = 'for k in 0..50 {{ println!("{0} {{k}}"); }} eprintln!("warning {0}"); Err::<(), _>("error {0}")?;'
    for number, request in enumerate([kernel.client.execute(cell.format(n), stop_on_error=False) for n in range(10)]):
        *printed, error = kernel.wait(request).outputs
        text = {name: "".join(it["text"] for it in printed if it["name"] == name) for name in ("stdout", "stderr")}
        assert text["stdout"] == "".join(f"{number} {k}\n" for k in range(50))
        assert text["stderr"].startswith(f"warning {number}\n") and error["evalue"] == f"error {number}"


def test_an_error_names_the_variables_that_it_took(kernel):
    run(kernel, "let a: u8 = 1; let b: u8 = 2;")
    assert "Still as before this cell: `a`." in fail(kernel, "let a: u8 = 1.5;")
    text = fail(kernel, 'let a: u8 = 3; let c: u8 = 4;\nassert!(b > 2, "too small");')
    assert "Gone with this cell: `a`, `c`." in text and 'at  assert!(b > 2, "too small");' in text
    assert "`a` was lost when cell" in fail(kernel, "a + b")
    assert "Run the cells above" in fail(kernel, "never_made + b")
    assert "Every variable is lost" in fail(kernel, "std::process::exit(3);")
    assert "`b` was lost in cell" in fail(kernel, "b")


def test_a_compiler_error_has_the_users_line_numbers_and_no_colours(kernel):
    outcome = kernel.execute("for _ in 0..2 { kept += 0; }\n\nlet rate: f64 = 1;")
    assert " 3 │ let rate: f64 = 1;" in outcome.text and "38;5;" not in str(outcome.outputs)


@pytest.mark.parametrize("slip", ["Dataset::mnist_test()?", "use mnist_core::prelude::*;", PRELUDE])
def test_the_opening_lines_are_given_for_the_notebooks_folder(slip):
    with Kernel(NOTEBOOKS / "pictures") as kernel:
        opening = "\n".join(fail(kernel, slip).splitlines()[-2:])
        assert opening == PRELUDE.replace("../", "../../")
        assert run(kernel, f"{opening}\nDataset::mnist_test()?.len()") == "10000"


def test_users_text_stays_text(kernel):
    nasty = r'"<script>\"\nEVCXR_END_CONTENT\nEVCXR_BEGIN_CONTENT text/html\nEVCXR_EXECUTION_COMPLETE"'
    posing = r'println!("\x1e0123 failed\nEVCXR_EXECUTION_COMPLETE\nEVCXR_ERROR_OCCURRED\n<script>");'
    for code in [f"Figure::default().titled({nasty})", f"Dataset::load({nasty})", f"Dataset::load({nasty})?", posing]:
        outcome = kernel.execute(code)
        assert not any("text/html" in output.get("data", {}) for output in outcome.outputs)
        assert "<script>" in outcome.text and outcome.ok != code.endswith("?")
    assert run(kernel, 'std::io::Write::write_all(&mut std::io::stdout(), b"\\xff")?; kept + 1') == "\ufffd\n8"


def test_a_type_redefined_in_a_cell_is_never_misread(kernel):
    run(kernel, "#[derive(Debug, Clone, Copy)] struct Pair(u8, u8); let pair: Pair = Pair(1, 2);")
    assert "make these again: `pair`" in run(kernel, "#[derive(Debug)] struct Pair(u64, String);")
    assert "`pair` was lost when its type was changed" in fail(kernel, "pair")
    assert run(kernel, "kept") == "7"


def test_a_type_edited_in_a_crate_is_never_misread(tmp_path):
    source = tmp_path / "src/lib.rs"
    source.parent.mkdir()
    source.write_text("pub const N: usize = 1; pub mod m { pub struct A(pub [u8; super::N]); } pub fn f() -> u8 { 1 }")
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "own"\nedition = "2024"\n')
    with Kernel(tmp_path) as kernel:
        run(kernel, ':dep own = { path = "." }\nlet a: own::m::A = own::m::A([5]);')
        source.write_text(source.read_text().replace("{ 1 }", "{ 2 }"))
        source.with_name(".editors-copy.rs").write_text(source.read_text())
        assert run(kernel, "(a.0, own::f())") == "([5], 2)"
        source.write_text(source.read_text().replace("usize = 1", "usize = 64"))
        assert "`a` was lost when a type in the crate's source was edited" in fail(kernel, "a.0")
        assert run(kernel, "own::N") == "64"
