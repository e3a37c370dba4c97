"""Follows the worked answer of every exercise and thing to try, and checks what it claims.

An answer is a Markdown cell with a folded part. Its `diff` blocks edit cells, which then run with all those below, and
its `rust` blocks are new cells. The cell's metadata holds the claim:

    check   Rust that must run afterwards
    says    a regular expression that the output must match
    fails   true if the last new cell must end in an error
    file    the source file that the diff edits, in place of a cell
"""

import contextlib
import re

import nbformat
import pytest
from rust_kernel import NOTEBOOKS, Kernel


def blocks(answer, language):
    return re.findall(rf"```{language}\n(.*?)```", answer.source, re.DOTALL)


def edits(answer):
    for hunk in "\n".join(blocks(answer, "diff")).split("\n\n"):
        old, new = ("\n".join(line[2:] for line in hunk.splitlines() if line.startswith(sign)) for sign in "-+")
        if old:
            yield old, new


def edited(texts, answer):
    for old, new in edits(answer):
        assert sum(text.count(old) for text in texts) == 1, f"{old!r} must occur once"
        texts = [text.replace(old, new) for text in texts]
    return texts


def cells_to_rerun(code, answer):
    changed = code if "file" in answer.metadata else edited(code, answer)
    first = next((index for index, cell in enumerate(changed) if cell != code[index]), len(code))
    return changed[first:]


@contextlib.contextmanager
def source_edited(answer):
    path = NOTEBOOKS / answer.metadata["file"]
    original = path.read_text()
    try:
        path.write_text(edited([original], answer)[0])
        yield
    finally:
        path.write_text(original)


def faults(kernel, code, answer):
    claim = answer.metadata
    with source_edited(answer) if "file" in claim else contextlib.nullcontext():
        outcomes = [kernel.execute(cell) for cell in [*cells_to_rerun(code, answer), *blocks(answer, "rust")]]
        checked = kernel.execute(claim.get("check", "();"))
    text = "\n".join(outcome.text for outcome in [*outcomes, checked])
    ran = all(outcome.ok for outcome in outcomes[:-1]) and outcomes[-1].ok != claim.get("fails", False)
    holds = ("check" in claim or "says" in claim) and checked.ok and re.search(claim.get("says", ""), text)
    return [] if ran and holds else [f"{answer.source[:70]}\n{text[-1500:]}"]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("[0-9]*.ipynb")), ids=lambda path: path.stem)
def test_each_answer_holds(path):
    cells = nbformat.read(path, as_version=4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    answers = [cell for cell in cells if cell.cell_type == "markdown" and "<details>" in cell.source]
    questions = [cell for cell in cells if re.match(r"\*\*\d+\.\*\*", cell.source)]
    assert len(questions) >= 3 and all(question in answers for question in questions)
    # An edit further up runs the cells below it afresh, and so undoes the edits before it.
    answers.sort(key=lambda answer: ("file" in answer.metadata, len(cells_to_rerun(code, answer))))
    with Kernel() as kernel:
        for cell in code:
            outcome = kernel.execute(cell)
            assert outcome.ok and ("Exercise::" in cell) == ("Not yet" in outcome.text), outcome.text
        found = [fault for answer in answers for fault in faults(kernel, code, answer)]
    assert not found, "\n\n".join(found)
