"""A day of use in two notebooks at once. RERUNS=150 makes it 300 cells."""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from helpers import LOAD, fail, interrupted, run
from rust_kernel import PRELUDE, Kernel

RERUNS = int(os.environ.get("RERUNS", "8"))
TRY = """let run: Run = Recipe::per_sample().hidden(&[{}]).epochs({}).train(&train)?;
journal.add(&run, &run.network.score(&train.first(1000))?);
journal.figure()"""
SLIPS = ["kept += 1.0;", "train.digit(60000)?", "Vec::<u8>::new()[0]", "let x = (1;"]


def usage(kernel):
    """Threads, and private memory and disk in kB."""
    status = run(kernel, 'println!("{}", std::fs::read_to_string("/proc/self/status")?);')
    folder = Path(run(kernel, 'print!("{}", std::env::var("MNIST_LAB_BUILD_FOLDER")?);').strip())
    disk = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) // 1000
    return [*(int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("Threads", "RssAnon")), disk]


def day(seed):
    choose, tries = random.Random(seed), 0
    with Kernel() as kernel:
        run(kernel, PRELUDE)
        run(kernel, f"{LOAD} let mut journal: Journal = Journal::new();")
        for number in range(4 + RERUNS):
            nodes, action = choose.randrange(100, 300), "try" if number < 4 else choose.choice(["try", "stop", "slip"])
            if number == 4:
                before = usage(kernel)
            if action == "slip":
                fail(kernel, choose.choice(SLIPS))
                continue
            if action == "stop":
                outcome = interrupted(kernel, TRY.format(nodes, 9999), after=choose.uniform(0.3, 1.2))
            else:
                outcome = kernel.execute(TRY.format(nodes, 6))
            tries += 1
            assert outcome.ok and len(outcome.pictures) == 1 and f"784-{nodes}-10" in outcome.text, outcome.text
            assert ("interrupted after" in outcome.text) == (action == "stop")
        assert run(kernel, "(kept, train.len(), journal.entries().len())") == f"(7, 60000, {tries})"
        return [now - then for now, then in zip(usage(kernel), before)]


def test_nothing_is_lost_and_nothing_grows_without_bound():
    with ThreadPoolExecutor(2) as pool:
        growths = list(pool.map(day, [1, 2]))
    print(f"more threads, kB of memory and kB of disk: {growths}")
    for threads, memory, disk in growths:
        assert threads == 0 and memory < 40_000 + 150 * RERUNS and disk < 100_000 + 3000 * RERUNS
