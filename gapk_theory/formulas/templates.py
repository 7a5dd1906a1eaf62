"""The formulas that a coefficients file holds, and the domains of the thermal ones."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..background.domain import Domain
from ..core.arrays import Array
from . import closed_form, sigma8
from .reionisation import REIO_VARIABLES
from .terms import Formula, pack
from .thermal import BBN_TABLES, CAMB_EXTRAS, EPOCH_VARIABLES, EPOCHS, HELIUM_VARIABLES

Limits = Mapping[str, Sequence[float]]


class Template(NamedTuple):
    """The names of a formula's slots, and of the variables on which they depend."""

    slots: tuple[str, ...]
    variables: tuple[str, ...]


#: The formulas of format 1. Those for CAMB follow its definitions.
FIRST_TEMPLATES = {
    "helium": Template(("YHe",), HELIUM_VARIABLES),
    "reio": Template(("z_reio",), REIO_VARIABLES),
    "epochs": Template(EPOCHS, EPOCH_VARIABLES),
    "closed_form": Template(closed_form.SLOTS, closed_form.VARIABLES),
    "camb_helium": Template(("YHe",), HELIUM_VARIABLES),
    "table_helium": Template(sum(BBN_TABLES.values(), ()), HELIUM_VARIABLES),
    "camb_deuterium": Template(BBN_TABLES["camb"], HELIUM_VARIABLES),
    "camb_epochs": Template(EPOCHS, EPOCH_VARIABLES),
}
#: Those of format 2.
TEMPLATES = FIRST_TEMPLATES | {
    "epochs_correction": Template(EPOCHS, EPOCH_VARIABLES),
    "camb_epochs_correction": Template(EPOCHS, EPOCH_VARIABLES),
    "camb_extras": Template(CAMB_EXTRAS, EPOCH_VARIABLES),
    "camb_sigma8": Template(sigma8.SLOTS, sigma8.VARIABLES),
    "class_sigma8": Template(sigma8.SLOTS, sigma8.VARIABLES),
}


def pack_formulas(
    formulas: Mapping[str, Formula], packer: Callable[..., Array] = pack
) -> dict[str, Array]:
    """Pack formulas for compiled code.

    Args:
        formulas: Some of `TEMPLATES`, by name; "epochs" must be among them.
        packer: `pack`, or else `listing`.

    Returns:
        A table for each of `TEMPLATES`, which is empty if its formula is missing; and,
        as "drag", that of z_d alone.
    """
    tables = {
        name: packer(formulas.get(name, {}), *template)
        for name, template in TEMPLATES.items()
    }
    drag = packer({"z_d": formulas["epochs"]["z_d"]}, *TEMPLATES["epochs"])
    return tables | {"drag": drag}


def thermal_domains(limits: Mapping[str, Limits]) -> dict[str, Domain]:
    """Return the domains of the formulas that need no spectrum.

    Args:
        limits: The domains that a file stores. Format 1 has only "horizon" of these.

    Returns:
        For each dialect, "class_horizon" (r_d and theta), "class_bbn" (helium and
        deuterium) and, if the file has that formula, "class_sigma8"; likewise "camb_".
    """
    domains = {}
    horizons = {
        "class": limits["horizon"],
        "camb": limits.get("camb_horizon", limits["horizon"]),
    }
    for dialect, horizon in horizons.items():
        bbn = {name: horizon[name] for name in ("omega_b", "N_eff", "varying_alpha")}
        domains[f"{dialect}_horizon"] = Domain("r_d and theta", horizon)
        domains[f"{dialect}_bbn"] = Domain("BBN", bbn)
        if wide := limits.get(f"{dialect}_sigma8"):
            domains[f"{dialect}_sigma8"] = Domain("sigma8", wide)
    return domains
