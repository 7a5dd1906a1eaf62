"""Compare a MontePython run with its Cobaya twin, and draw the manual's overlay.

python docs/figures/montepython_overlay.py COBAYA_PREFIX MONTEPYTHON_FOLDER
"""

import sys
from pathlib import Path

from gapk_theory import plotting

chains = cobaya, montepython = [plotting.load_chain(path) for path in sys.argv[1:3]]
names = plotting.choose_parameters(chains)
print("| parameter | Cobaya | MontePython | shift / sigma | ratio of widths |")
print("|---|---|---|---|---|")
for name in names:
    (mean, width), (other, other_width) = ((c.mean(name), c.std(name)) for c in chains)
    print(
        f"| `{name}` | {mean:.4f} ± {width:.4f} | {other:.4f} ± {other_width:.4f} "
        f"| {(other - mean) / width:+.3f} | {other_width / width:.3f} |"
    )
figure = plotting.triangle(chains, ["Cobaya", "MontePython"], names)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=80, bbox_inches="tight")
