"""Time a step of MontePython, with its default options, on the formulas and on CLASS.

It needs a checkout in MONTEPYTHON_DIR. A step's time is that of the whole chain, with its
proposals, output and analyses, over its length. Start-up and the first point are left out.
"""

import contextlib
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from manual import ROOT, duration, publish, table, times  # isort: skip
import montepython_worker as worker

#: Each example, with the lengths of its chains on the formulas and on CLASS.
CASES = {"stock_bao": (50_000, 40), "stock_bao_fsigma8": (20_000, 6)}


def seconds_a_step(text, steps):
    """Run a chain in this process, which must be a fresh one."""
    worker.start(os.environ["MONTEPYTHON_DIR"])
    import run
    import sampler

    with TemporaryDirectory() as name, contextlib.chdir(name):
        folder = worker.class_folder(Path(name, "class"))
        Path("default.conf").write_text(f"path['cosmo'] = {str(folder)!r}\n")
        Path("run.param").write_text(text)
        with Path("screen").open("w") as screen, contextlib.redirect_stdout(screen):
            cosmo, data, line, _ = run.safe_initialisation(
                f"run -p run.param -o out -N {steps}"
            )
            evaluate, starts = sampler.compute_lkl, []

            def first(*arguments):
                sampler.compute_lkl = evaluate
                value = evaluate(*arguments)
                starts.append(time.process_time())
                return value

            sampler.compute_lkl = first
            sampler.run(cosmo, data, line)
        return (time.process_time() - starts[0]) / steps


def main():
    if "MONTEPYTHON_DIR" not in os.environ:
        print("(MontePython is left out: MONTEPYTHON_DIR is not set.)")
        return
    rows = []
    for name, lengths in CASES.items():
        text, spent = (ROOT / f"yaml/montepython/{name}.param").read_text(), []
        for version, steps in zip(
            (text, text.replace(worker.HOOK, "")), lengths, strict=True
        ):
            with ProcessPoolExecutor(1) as pool:
                spent.append(pool.submit(seconds_a_step, version, steps).result())
        rows.append([f"`{name}`", *map(duration, spent), times(spent[1] / spent[0])])
    publish(
        "montepython",
        table(["MontePython step", "gapk_theory", "CLASS", "ratio"], rows),
    )
