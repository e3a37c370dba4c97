"""`cargo lab run`: executes notebooks without a browser, and fails if a cell does."""

import argparse
import sys
import time
from pathlib import Path

import nbformat
from rust_kernel import NOTEBOOKS, Kernel


def run(path: Path, save: bool) -> bool:
    try:
        notebook = nbformat.read(path, as_version=4)
    except (OSError, ValueError, nbformat.ValidationError) as error:
        print(f"{path}: cannot read this notebook: {error}", file=sys.stderr)
        return False
    start = time.monotonic()
    code = [(number, cell) for number, cell in enumerate(notebook.cells, 1) if cell.cell_type == "code"]
    with Kernel(path.resolve().parent) as kernel:
        for count, (number, cell) in enumerate(code, 1):
            outcome = kernel.execute(cell.source)
            if not outcome.ok:
                print(f"{path.name}: cell {number} (code cell {count}) failed:", file=sys.stderr)
                print(f"\n{cell.source}\n\n{outcome.text}", file=sys.stderr)
                return False
            cell.outputs, cell.execution_count = nbformat.from_dict(outcome.outputs), count
    if save:
        whole = path.with_name(f".{path.name}.saving")
        nbformat.write(notebook, whole)
        whole.replace(path)
    print(f"{path.name}: {len(code)} cells ran in {time.monotonic() - start:.0f} s")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="cargo lab run", description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="all in notebooks/, if none is named")
    parser.add_argument("--save", action="store_true", help="write the new outputs into each notebook that passes")
    arguments = parser.parse_args()
    paths = [
        path if path.exists() or not (NOTEBOOKS / path).exists() else NOTEBOOKS / path for path in arguments.notebooks
    ]
    results = [run(path, arguments.save) for path in paths or sorted(NOTEBOOKS.glob("*.ipynb"))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
