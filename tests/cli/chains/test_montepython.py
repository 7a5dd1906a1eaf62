"""Reading MontePython's chains. tests/montepython reads those of real runs too."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from gapk_theory import InputError
from gapk_theory.cli import main
from gapk_theory.cli.chains import montepython as chains
from gapk_theory.cli.chains import reading

LOG = """#-----CLASS v3 (branch: , hash: )-----
data.path['cosmo'] = __import__('os').abort()
data.parameters['rs_d'] = [0, 0, 1, 0, 1, 'derived']
data.parameters['omega_b']   = [2.2, 1.8, -1, 0.05, 0.01, 'cosmo']  # scaled
#data.parameters['n_s'] = [1, None, None, 0.1, 1, 'cosmo']
data.parameters['tau_reio'] = [0.05, None, None, 0, 1, 'cosmo']
data.parameters["100*theta_s"] = [1.04, None, 1.1, 1e-3, 1, 'cosmo']
"""


def lines(count, seed=0, omega_b=2.2):
    rng = np.random.default_rng(seed)
    values = rng.normal([omega_b, 1.04, 147], [0.05, 1e-3, 1], (count, 3))
    return "".join("2  1.5\t{:.6e}\t{:.6e}\t{:.6e}\t\n".format(*row) for row in values)


@pytest.fixture
def folder(tmp_path):
    run = tmp_path / "run"
    run.mkdir()
    (run / "log.param").write_text(LOG)
    (run / "2026-01-01_900__1.txt").write_text(lines(300, 1, 9.0) + lines(700))
    return run


@pytest.mark.parametrize("name", ["", "log.param", "2026-01-01_900__1.txt"])
def test_scales_ranges_and_burn_in(folder, name):
    chain = reading.read_run(folder / name).samples
    assert chain.paramNames.list() == ["omega_b", "theta_s_100", "rdrag"]
    assert chain.paramNames.getRunningNames() == ["omega_b", "theta_s_100"]
    assert (chain.numrows, chain.norm) == (700, 1400)
    assert chain.getMeans() == pytest.approx([0.022, 1.04, 147], 3e-3)
    ranges = chain.ranges
    assert (ranges.getLower("omega_b"), ranges.getUpper("omega_b")) == (
        pytest.approx(0.018),
        None,
    )
    assert ranges.getUpper("rdrag") is None
    assert chain.paramNames.parWithName("ombh2")


def test_rows_before_a_change_of_proposal_are_dropped(folder):
    update = "# After 600 accepted steps: update proposal with max(R-1) = 1.0\n"
    (folder / "2026-01-01_900__1.txt").write_text(
        lines(600, 1, 9.0) + update + lines(50)
    )
    assert reading.read_run(folder).samples.numrows == 50


def test_a_killed_restart_is_not_counted_twice(folder):
    first = (folder / "2026-01-01_900__1.txt").read_text()
    (folder / "2026-01-02_1900__1.txt").write_text(
        first + lines(1000, 2) + "3  1.2\t2.2"
    )
    (folder / "2026-01-02_1900__2.txt").write_text(lines(100, 3))
    (folder / "2026-01-02_1900__3.txt").touch()
    assert reading.read_run(folder, burn_in=0.5).samples.numrows == 1050


def test_files_saved_on_windows_read_the_same(folder):
    expected = reading.read_run(folder).samples.samples
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(reading.read_run(folder).samples.samples, expected)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.param", LOG.replace("0.05, 0.01", "0.05, print(1)"), "plain numbers"),
        ("log.param", LOG.replace("#data", "data"), "5 columns, but"),
        ("2026-01-01_900__1.txt", "", "no samples"),
        ("2026-01-01_900__1.txt", lines(99) + "1 2 three 4 5\n", "Cannot read"),
        ("2026-01-01_900__1.txt", lines(99) + "1 2 nan 4 5\n", "not finite"),
        ("../run.updated.yaml", "", "both samplers"),
    ],
    ids=lambda value: value[:14],
)
def test_bad_files_are_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        reading.read_run(folder)


@given(
    st.text(r"ab1_^{}\$*% ", min_size=1) | st.sampled_from(["alpha_par_z3", "m_nu_1"])
)
def test_any_name_gives_a_label_that_can_be_drawn(name):
    assert MathTextParser("path").parse(f"${chains.label(name)}$").width > 0


def test_gapk_plot_draws_a_run(folder, capsys):
    main(["plot", str(folder), "-p", "omega_b", "rdrag"])
    assert "0.0219" in capsys.readouterr().out
    assert folder.with_suffix(".png").stat().st_size > 5000
