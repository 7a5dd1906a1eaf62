"""The one table of what a Cobaya likelihood may request, and how each is computed."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ..core.arguments import grid_of, redshifts
from ..core.arrays import Array
from ..core.errors import InputError, check_choice
from ..engine.inputs import Inputs
from ..engine.point import Point
from ..spectra import nonlinear
from ..spectra.fields import wavenumbers
from .interpolator import padded
from .requests import (
    Extent,
    Requests,
    Subject,
    ascending,
    check_keywords,
    variable_pairs,
)

#: Computes one request's result at a point.
Builder = Callable[[Point], Any]


class Product:
    """Something that a likelihood may request. This base is read off the background.

    Such a product costs next to nothing and has no limits, so it is computed when it
    is read, at any redshift. A subclass is computed with the point, so that the point is
    rejected if it is outside the product's domain.

    Attributes:
        required: The keywords that a request must have.
        optional: Those that it may have.
        fixed: Those of CLASS or CAMB that we serve at one value only, and that value.
    """

    required: tuple[str, ...] = ("z",)
    optional: tuple[str, ...] = ()
    fixed: ClassVar[Mapping[str, Any]] = {}

    def check(self, name: str, options: Any) -> None:
        """Raise `InputError` unless all ``options`` of the request ``name`` are honoured."""
        check_keywords(name, options, self.required, self.optional, self.fixed)

    def read(self, options: Mapping[str, Any]) -> Requests:
        """Return what must be computed with each point, for a request's ``options``."""
        redshifts(options[self.required[0]])
        return {}

    def builder(self, subject: Subject, extent: Extent, inputs: Inputs) -> Builder:
        """Return the function that computes a ``subject`` over its ``extent``.

        Raises:
            InputError: If the run's ``inputs`` cannot give it.
        """
        raise NotImplementedError


class HubbleRate(Product):
    """H(z). Its getter chooses the units, so a request can only repeat the default."""

    fixed: ClassVar[Mapping[str, Any]] = {"units": "km/s/Mpc"}


class DistanceBetween(Product):
    """The angular diameter distance between two redshifts."""

    required = ("z_pairs",)


class Amplitude(Product):
    """One number for each redshift; the result is (z, values).

    Args:
        name: That of its request.
        function: Gives the values with axes (cosmology, z).
    """

    def __init__(self, name: str, function: Callable[[Point, Array], Array]) -> None:
        self.subject, self.function = Subject(name), function

    def read(self, options: Mapping[str, Any]) -> Requests:
        """Return its one subject; see `Product.read`."""
        return {self.subject: Extent(ascending("z", options["z"]))}

    def builder(self, subject: Subject, extent: Extent, inputs: Inputs) -> Builder:
        """Return the function that gives (z, values); see `Product.builder`."""
        z, function = _checked_redshifts(extent, inputs), self.function
        return lambda point: (z, function(point, z)[0])


class SphereVariance(Product):
    """The rms of a linear field in spheres; the result is (z, R in Mpc, sigma(z, R)).

    Our integral is complete, so it honours any ``k_max``.
    """

    required, optional = ("z", "R"), ("vars_pairs", "k_max")
    fixed: ClassVar[Mapping[str, Any]] = {"h_units": False, "hubble_units": False}

    def read(self, options: Mapping[str, Any]) -> Requests:
        """Return a subject for each pair; see `Product.read`."""
        extent = Extent(
            ascending("z", options["z"]), radii=ascending("R", options["R"])
        )
        pairs = variable_pairs(options.get("vars_pairs"))
        return {Subject("sigma_R", pair): extent for pair in pairs}

    def builder(self, subject: Subject, extent: Extent, inputs: Inputs) -> Builder:
        """Return the function that gives (z, R, sigma); see `Product.builder`."""
        z, radii, pair = _checked_redshifts(extent, inputs), extent.radii, subject.pair
        if "weyl" in pair and pair[0] != pair[1]:
            raise InputError(
                f"There is no sigma_R of {' with '.join(subject.variables)}, whose "
                "spectrum is negative."
            )
        return lambda point: (z, radii, np.sqrt(point.variance(radii, z, pair)[0]))


class Spectrum(Product):
    """P(k, z); the result is (k in 1/Mpc, z, P(z, k) in Mpc^3).

    Args:
        interpolated: Whether to add the redshifts that an interpolator needs.
    """

    required, optional = ("z", "k_max"), ("nonlinear", "vars_pairs")
    fixed: ClassVar[Mapping[str, Any]] = dict.fromkeys(
        ("h_units", "hubble_units", "k_hunit"), False
    )

    def __init__(self, *, interpolated: bool) -> None:
        self.interpolated = interpolated

    def read(self, options: Mapping[str, Any]) -> Requests:
        """Return a subject for each pair, linear or not; see `Product.read`."""
        k_max = grid_of("k", options["k_max"])[0]
        if len(k_max) != 1:
            raise InputError(f"k_max must be one number, not {options['k_max']!r}.")
        z = ascending("z", options["z"])
        extent = Extent(z, k_max.item(), interpolated=self.interpolated)
        kinds = np.ravel(options.get("nonlinear", True)).tolist()
        if not kinds or any(kind not in (True, False) for kind in kinds):
            raise InputError(
                f"nonlinear must be True, False or both, not {options['nonlinear']!r}."
            )
        return {
            Subject("Pk_grid", pair, bool(kind)): extent
            for pair in variable_pairs(options.get("vars_pairs"))
            for kind in kinds
        }

    def builder(self, subject: Subject, extent: Extent, inputs: Inputs) -> Builder:
        """Return the function that gives (k, z, P); see `Product.builder`."""
        k, z = wavenumbers(extent.k_max), _checked_redshifts(extent, inputs)
        if extent.interpolated:
            z = padded(z)
        spectrum = partial(Point.power, pair=subject.pair)
        if subject.nonlinear:
            spectrum = partial(
                _nonlinear_model(inputs).power, pair=subject.pair, thin=True
            )
        return lambda point: (k, z, spectrum(point, k, z)[0])


class AngularSpectra(Product):
    """The CMB's spectra; the result is `cmb.Tables`. Their code loads only if requested.

    Args:
        name: That of its request.
        lensed: Whether the spectra are.
        tensors: Whether they include any tensor modes.
    """

    def __init__(self, name: str, *, lensed: bool, tensors: bool = True) -> None:
        self.subject, self.kind = Subject(name), {"lensed": lensed, "tensors": tensors}

    def check(self, name: str, options: Any) -> None:
        """Accept any mapping from spectra to multipoles; see `Product.check`."""
        if not isinstance(options, Mapping):
            raise InputError(f"A request for {name} must be like {{tt: 2500}}.")

    def read(self, options: Mapping[str, Any]) -> Requests:
        """Return its one subject; see `Product.read`."""
        from . import cmb

        return {self.subject: cmb.extent_of(options)}

    def builder(self, subject: Subject, extent: Extent, inputs: Inputs) -> Builder:
        """Return the function that gives the tables; see `Product.builder`."""
        from . import cmb

        return cmb.builder(extent, inputs, **self.kind)


SIGMA8, FSIGMA8 = (
    Amplitude("sigma8_z", Point.sigma8),
    Amplitude("fsigma8", Point.fsigma8),
)
#: Every product, by the name of its request. `Results` has a getter for each.
PRODUCTS: dict[str, Product] = {
    "Hubble": HubbleRate(),
    "angular_diameter_distance": Product(),
    "angular_diameter_distance_2": DistanceBetween(),
    "comoving_radial_distance": Product(),
    "Omega_b": Product(),
    "Omega_cdm": Product(),
    "Omega_nu_massive": Product(),
    "sigma8_z": SIGMA8,
    "fsigma8": FSIGMA8,
    "sigma_R": SphereVariance(),
    "Pk_grid": Spectrum(interpolated=False),
    "Pk_interpolator": Spectrum(interpolated=True),
    "Cl": AngularSpectra("Cl", lensed=True),
    "unlensed_Cl": AngularSpectra("unlensed_Cl", lensed=False),
    "lensed_scal_Cl": AngularSpectra("lensed_scal_Cl", lensed=True, tensors=False),
}


def read_request(name: str, options: Any) -> Requests:
    """Check a request, given its ``name`` and ``options``; return what points compute."""
    check_choice("request", name, PRODUCTS)
    product = PRODUCTS[name]
    product.check(name, options)
    return product.read(options)


def _checked_redshifts(extent: Extent, inputs: Inputs) -> Array:
    inputs.settings.check_redshift(extent.z[-1])
    return np.array(extent.z)


def _nonlinear_model(inputs: Inputs) -> nonlinear.NonlinearModel:
    """Return the run's nonlinear model; only a run that requests one needs it."""
    linear = (
        "A likelihood's request for P(k) is nonlinear unless it has 'nonlinear': False."
    )
    try:
        nonlinear.check_gravity(inputs.settings.gravity_model)
    except InputError as error:
        raise InputError(f"{error} {linear}") from None
    options = dict.fromkeys(inputs.varying_keys) | inputs.fixed
    if (method := nonlinear.choose(options, inputs.settings.dialect)) is None:
        raise InputError(
            "A nonlinear spectrum is requested, but extra_args has non_linear: none. "
            f"Choose hmcode or halofit there. {linear}"
        )
    return method
