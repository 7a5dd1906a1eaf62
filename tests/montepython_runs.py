"""Write MontePython's inputs, and run them in a real checkout."""

from pathlib import Path

import montepython_worker as worker
import numpy as np
from montepython_worker import HOOK

ROOT = Path(__file__).parents[1]
NEUTRINO = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0328}
H0 = {"H0": [68, 40, 100, 1.0, 1, "cosmo"]}


def fixed(value, scale=1, role="cosmo"):
    return [value, None, None, 0, scale, role]


def derived(*names):
    return dict.fromkeys(names, fixed(0, role="derived"))


def param(experiments, parameters=(), arguments=(), *lines, hook=HOOK):
    return "\n".join(
        [
            hook,
            f"data.experiments = {experiments}",
            *(f"data.parameters[{n!r}] = {v}" for n, v in dict(parameters).items()),
            *(
                f"data.cosmo_arguments[{n!r}] = {v!r}"
                for n, v in dict(arguments).items()
            ),
            *lines,
            "",
        ]
    )


class Runs:
    """Runs of MontePython in one temporary folder."""

    def __init__(self, pool, folder):
        self.pool, self.folder, self.environment = pool, folder, {}
        (folder / "empty.conf").touch()
        real = worker.class_folder(folder / "class")
        (folder / "class.conf").write_text(f"path['cosmo'] = {str(real)!r}\n")

    def command(self, options, **keywords):
        command = f"run --conf empty.conf --silent {options}".strip()
        call = (worker.run, self.folder, command, self.environment)
        return self.pool.submit(*call, **keywords).result()

    def __call__(self, text, options="-N 1", name="out", **keywords):
        (self.folder / "run.param").write_text(text)
        return self.command(f"-p run.param -o {name} {options}", **keywords)

    def table(self, name="out"):
        return np.loadtxt(min(self.folder.glob(f"{name}/*__*.txt")), ndmin=2)

    def point(self, text, options="-N 1 -f 0", name="out", **keywords):
        """Return -ln L and the parameters at the starting values."""
        outcome = self(text, options, name, **keywords)
        assert not outcome.error
        assert outcome.theory == ("gapk_theory" if HOOK in text else "classy")
        return self.table(name)[0, 1:]
