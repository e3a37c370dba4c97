"""Has a kernel build everything that a notebook's first cells would wait for."""

import sys

from rust_kernel import PRELUDE, Kernel

with Kernel() as kernel:
    outcome = kernel.execute(f"{PRELUDE}\nlet network: Network = Network::new(&[1, 1])?;")
    if not outcome.ok:
        sys.exit(outcome.text)
    # The kernel explains a mistake with `cargo check`, which has a build of its own.
    kernel.execute("let mistake = no_such_variable;")
