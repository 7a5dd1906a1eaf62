"""Draw posteriors and fits."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from getdist import MCSamples, plots
from getdist.gaussian_mixtures import GaussianND
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.rcsetup import cycler
from scipy.interpolate import CubicSpline

from ...core.arrays import Array

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
#: A journal's column and its page, in inches.
COLUMN, PAGE = 3.4, 7.0
#: That of pictures that are made of pixels.
DPI = 300
# Journals want real fonts in a PDF, and not Matplotlib's drawings of them.
_STYLE = {
    **{"font.family": "STIXGeneral", "mathtext.fontset": "stix", "pdf.fonttype": 42},
    **{"font.size": 10, "xtick.direction": "in", "ytick.direction": "in"},
    "axes.prop_cycle": cycler(color=_COLOURS),
}
_in_style = matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]


def _can_be_typeset(text: str) -> bool:
    try:
        MathTextParser("path").parse(text)
    except (ValueError, RecursionError):
        return False
    return True


def drawable(text: str) -> str:
    """Return ``text`` for Matplotlib: typeset if it is valid maths, and else as typed."""
    return text if _can_be_typeset(text) else re.sub(r"(?<!\\)\$", r"\\$", text)


def _plotter(count: int, width: float | None) -> Any:
    """Return GetDist's plotter for ``count`` parameters, with text of a size to print."""
    matplotlib.use("Agg")
    usual = COLUMN if count < 3 else max(PAGE, min(0.9 * count, 16))
    plotter = plots.get_subplot_plotter(width_inch=width or usual, scaling=False)
    settings = plotter.settings
    settings.axes_fontsize, settings.axes_labelsize, settings.legend_fontsize = (
        9,
        11,
        10,
    )
    settings.solid_colors, settings.line_styles = list(_COLOURS), list(_COLOURS)
    settings.figure_legend_frame, settings.alpha_filled_add = False, 0.7
    return plotter


def _typeset_or_none(label: str) -> str:
    """Return a parameter's label, or "" for GetDist to show its name."""
    return label if _can_be_typeset(f"${label}$") else ""


@_in_style
def triangle(
    chains: Sequence[MCSamples],
    labels: Sequence[str],
    names: Sequence[str],
    marks: Mapping[str, float] | None = None,
    width: float | None = None,
) -> Figure:
    """Draw the 68% and 95% contours of every pair of parameters.

    Args:
        chains: The samples of each run.
        labels: What the legend calls each.
        names: The parameters. At least one chain must have each.
        marks: Values to show as dashed lines, by name.
        width: In inches; by default, a journal's column or page.
    """
    for chain in chains:
        for parameter in chain.paramNames.names:
            parameter.label = _typeset_or_none(parameter.label)
    plotter = _plotter(len(names), width)
    known = [
        next(filter(None, (chain.paramNames.parWithName(name) for chain in chains)))
        for name in names
    ]
    plotter.triangle_plot(
        list(chains),
        known,
        filled=True,
        legend_labels=[drawable(label) for label in labels],
        legend_loc="upper right",
        markers=dict(marks or {}),
        marker_args={"lw": 0.8, "color": "0.2"},
    )
    return plotter.fig


@_in_style
def ellipses(labels: Mapping[str, str], centre: Array, covariance: Array) -> Figure:
    """Draw the 68% and 95% ellipses of a Gaussian.

    Args:
        labels: The parameters' labels, by name.
        centre, covariance: The Gaussian's.
    """
    # A derived parameter may follow others exactly, and GetDist needs an inverse.
    covariance = covariance + 1e-6 * np.diag(np.diag(covariance))
    names = [f"p{i}" for i in range(len(labels))]
    shown = [
        _typeset_or_none(label) or _as_text(name) for name, label in labels.items()
    ]
    plotter = _plotter(len(labels), None)
    plotter.triangle_plot(
        [GaussianND(centre, covariance, names=names, labels=shown)],
        filled=True,
        legend_labels=[],
    )
    return plotter.fig


def _as_text(name: str) -> str:
    """Return maths that shows a parameter's name."""
    return r"\mathrm{" + re.sub(r"[\W_]", r"\\_", name) + "}"


@_in_style
def profile_figure(
    name: str, label: str, values: Array, change: Array, levels: Mapping[str, float]
) -> Figure:
    """Draw a profile.

    Args:
        name, label: The parameter's.
        values: Its ascending values.
        change: The change in chi2 at each.
        levels: The changes to mark, by their captions.
    """
    figure = Figure(figsize=(COLUMN, 2.7), layout="constrained")
    axis, fine = figure.subplots(), np.linspace(values[0], values[-1], 400)
    axis.plot(fine, CubicSpline(values, change)(fine), lw=1.2)
    axis.plot(values, change, "o", color="C0", ms=3.5)
    for caption, level in levels.items():
        axis.axhline(level, color="0.5", lw=0.6, ls="--")
        axis.text(
            1.01,
            level,
            caption,
            transform=axis.get_yaxis_transform(),
            va="center",
            size=9,
        )
    axis.set(
        xlabel=f"${_typeset_or_none(label) or _as_text(name)}$",
        ylabel=r"$\Delta\chi^2$",
        ylim=(0, None),
    )
    return figure


@_in_style
def fit_figure(fits: Sequence[Any], labels: Sequence[str]) -> Figure:
    """Draw data and model, the BAO feature alone, and residuals: a column for each fit.

    Args:
        fits: Results of ``MultipoleFit.curves``.
        labels: A title for each.
    """
    figure = Figure(figsize=(1.15 * COLUMN * len(fits), 5.8), layout="constrained")
    axes = figure.subplots(
        3, len(fits), sharex="col", squeeze=False, height_ratios=(3, 3, 2)
    )
    for (whole, feature, residuals), fit, label in zip(
        axes.T, fits, labels, strict=True
    ):
        x = fit.scales
        scale, symbol, factor, weight = {
            "xi": ("$s$ [Mpc/$h$]", r"\xi", "s^2", x**2),
            "pk": ("$k$ [$h$/Mpc]", "P", "k", x),
        }[fit.statistic]
        for i, ell in enumerate(fit.ells):
            style: dict[str, Any] = {"color": f"C{i}", "ms": 3.5, "lw": 1.2}
            errors = weight * fit.errors[i]
            for panel, base in ((whole, 0.0), (feature, fit.smooth[i])):
                panel.errorbar(
                    x, weight * (fit.data[i] - base), errors, fmt="o", **style
                )
                panel.plot(
                    x, weight * (fit.model[i] - base), label=rf"$\ell={ell}$", **style
                )
            residuals.plot(
                x, (fit.data[i] - fit.model[i]) / fit.errors[i], "o", **style
            )
        residuals.axhspan(-1, 1, color="0.92", zorder=0)
        whole.set_title(
            rf"{drawable(label)}: $\chi^2$ = {fit.chi2:.1f} / {fit.dof}", size=10
        )
        whole.set_ylabel(rf"${factor}\,{symbol}_\ell$")
        whole.legend()
        feature.set_ylabel(
            rf"${factor}\,({symbol}_\ell - {symbol}_\ell^\mathrm{{smooth}})$"
        )
        residuals.set(xlabel=scale, ylabel="residual / error")
    return figure


@_in_style
def save(figure: Figure, path: Path, dpi: int = DPI) -> None:
    """Write ``figure`` to ``path``; ``dpi`` matters only to pictures made of pixels."""
    figure.savefig(path, dpi=dpi, bbox_inches="tight")


@_in_style
def stamp(figure: Figure, text: str) -> None:
    """Write the warning ``text``, in red, across the top of ``figure``."""
    figure.suptitle(drawable(text), color="red", weight="bold", y=1.0, va="bottom")
