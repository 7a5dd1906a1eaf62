"""The Cobaya theory: ``gapk_theory.GAPk`` in place of ``classy`` or ``camb``."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from cobaya.log import LoggedError
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.theories.cosmo.boltzmannbase import H_units_conv_factor

from . import __version__, cobaya_bao, cobaya_model
from .arguments import redshifts
from .background import backgrounds
from .cobaya_products import Product, spectral_product
from .coefficients import load
from .cosmology import Array
from .density import density_fraction
from .derived import DERIVED, DIALECT_OF_DERIVED, Derived
from .distances import (
    ANGULAR,
    HUBBLE,
    RADIAL,
    angular_distance,
    between,
    fill_expansion,
    hubble_rate,
)
from .edges import MIN_ROWS, PosteriorCutError, Rejections, thinned
from .errors import DomainError, InputError, check_choice
from .gravity import GRAVITIES
from .inputs import VARYING, Inputs, dialect_of
from .interpolator import PowerInterpolator
from .names import CMB_ONLY, NAMES, ONLY_DEFAULT, UNMODELLED
from .point import Point
from .settings import Settings
from .threads import share_cores

_SPECTRAL = ("sigma8_z", "fsigma8", "Pk_grid", "sigma_R")
_TRIALS = 20


class GAPk(BoltzmannBase):
    r"""
    Distances, the sound horizon and the matter power spectrum from genetic-algorithm
    formulas \cite{gapk_theory,ga_power_spectrum,Aizpuru:2021vhd}, calibrated on CLASS
    \cite{Blas:2011rf}.
    """

    model: str
    gravity: str
    sound_horizon: str
    dialect: str | None
    coefficients: Any
    coefficient_set: str | None
    external_primordial_pk: bool
    use_non_linear_ratio: bool
    renames: Any
    _must_provide: Any

    @classmethod
    def get_modified_defaults(cls, defaults: Any, input_options: Any = None) -> Any:
        """Record the coefficients among the options, which a resumed run must repeat."""
        label = load((input_options or {}).get("coefficients")).label
        return {**defaults, "coefficient_set": f"set-{label}"}

    def get_version(self) -> str:
        return __version__

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        """Stop the run with our message; Cobaya might take the error for a rejection."""
        try:
            yield
        except (InputError, DomainError, PosteriorCutError) as error:
            raise LoggedError(self.log, "%s", error) from None

    def initialize(self) -> None:
        super().initialize()
        self.renames = dict(self.renames or {})
        self.rejections, self._points = Rejections(), 0
        self._wanted: set[str] = set()
        self._interpolated, self._sampler = False, None
        with self._stopping():
            check_choice("gravity", self.gravity, GRAVITIES)
            if not isinstance(self.extra_args, Mapping):
                raise InputError("extra_args must be a mapping of names to values.")
            if self.external_primordial_pk or self.use_non_linear_ratio:
                raise InputError(
                    "GAPk takes no external primordial spectrum or nonlinear ratio: use camb."
                )
            label = f"set-{load(self.coefficients).label}"
            if self.coefficient_set != label:
                raise InputError(
                    f"This run was made with coefficients {self.coefficient_set}, but these "
                    f"are {label}. Point `coefficients` at the old file, or start a new "
                    "chain from an input without `coefficient_set`."
                )

    def get_allow_agnostic(self) -> bool:
        return False

    def get_can_support_params(self) -> Iterable[str]:
        known = (NAMES, ONLY_DEFAULT, UNMODELLED, CMB_ONLY, GRAVITIES[self.gravity])
        return set(self.renames).union(*known)

    def get_can_provide_params(self) -> Iterable[str]:
        return [*DERIVED, *(new for new, old in self.renames.items() if old in DERIVED)]

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        if model := cobaya_model.calling("parameterization", "likelihood", "theory"):
            with self._stopping():
                cobaya_model.check_stray_parameters(model, self.gravity)
                cobaya_model.check_cmb_requests(model, self)

    def must_provide(self, **requirements: Any) -> None:
        # Cobaya also reads the parameter Omega_b for whoever asks for Omega_b(z).
        self._wanted.update(
            name
            for name, value in requirements.items()
            if value is None or name in DERIVED
        )
        self._interpolated |= "Pk_interpolator" in requirements
        # Omega_b is both a parameter and a product, so parameters are kept apart.
        self._must_provide = self._must_provide or {"H0": None}
        products = {k: dict(v) for k, v in requirements.items() if v is not None}
        super().must_provide(**products)

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        share_cores()
        cobaya_model.allow_dragging(provider.model)
        for likelihood in provider.model.likelihood.values():
            cobaya_bao.speed_up(likelihood)
        with self._stopping():
            trials = list(cobaya_model.trial_inputs(provider.model, _TRIALS))
            self._read_inputs(provider.model, trials[0])
            self._plan()
            self._try_fixed_values(trials)
        settings = self.inputs.settings
        self.mpi_info(
            "Reading %s's dialect; model %s, coefficients %s.",
            *(settings.dialect.upper(), settings.model, self.coefficient_set),
        )

    def _read_inputs(self, model: Any, values: Mapping[str, Any]) -> None:
        self.helper_inputs = cobaya_model.helper_parameters(
            model, self.input_params, [*self.extra_args]
        )
        sampled = cobaya_model.sampled_inputs(model)
        read = {
            name: VARYING if name in sampled else values[name]
            for name in self.input_params
            if name not in self.helper_inputs
        }
        extra = {
            k: v
            for k, v in self.extra_args.items()
            if v is not None or k == "non_linear"
        }
        given = self._renamed(read | extra)
        settings = Settings(
            model=self.model,
            gravity=self.gravity,
            sound_horizon=self.sound_horizon,
            coefficients=self.coefficients,
            dialect=dialect_of(given, self.dialect) or self._dialect_from_outputs(),
        )
        self.inputs = Inputs(given, settings)

    def _renamed(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        if not self.renames:
            return values
        return {self.translate_param(name): value for name, value in values.items()}

    def _dialect_from_outputs(self) -> str:
        hints = {
            DIALECT_OF_DERIVED[p] for p in self.output_params if p in DIALECT_OF_DERIVED
        }
        if len(hints) == 1:
            return hints.pop()
        products = {k: v for k, v in self.requested().items() if v is not None}
        later = set(products) - {"Hubble"} or np.any(
            products.get("Hubble", {}).get("z", 0)
        )
        if later or self._wanted - {"H0", "h"} or "H0" not in self.input_params:
            raise InputError(
                "These parameter names suit both CLASS and CAMB, whose defaults differ: "
                "CAMB has a 0.06 eV neutrino, and CLASS has none. Add `dialect: class` or "
                "`dialect: camb` to the theory block."
            )
        return "class"

    def _plan(self) -> None:
        """Decide, once, what each point computes. Distances wait until they are read."""
        self._derived: dict[str, Derived] = {
            name: self.inputs.derived(self.translate_param(name))
            for name in self._wanted.union(self.output_params)
        }
        self._products: dict[Any, Product] = {}
        for key, request in self.requested().items():
            if key in _SPECTRAL or key[0] in _SPECTRAL:
                product = spectral_product(
                    key, request, self.inputs, self._interpolated
                )
                self._products[key] = product
            elif request is not None:
                redshifts(request.get("z", request.get("z_pairs")))

    def _try_fixed_values(self, trials: list[Mapping[str, Any]]) -> None:
        """Raise the error that the fixed values would cause at every point."""
        errors = []
        for values in trials:
            try:
                return self._fill(
                    {}, self.inputs.point(self._renamed(values), trial=True)
                )
            except DomainError as error:
                if error.edge is not None and not error.edge[0].startswith("tau"):
                    raise
                errors.append(error)
        # A message that never changes, and quotes a value, blames a fixed one.
        steady = len({str(error) for error in errors}) == 1
        if steady and (
            errors[0].limit != str(errors[0]) or not self.inputs.varying_keys
        ):
            raise errors[0]
        return None

    def _fill(self, state: dict[Any, Any], point: Point) -> None:
        state["point"], state["table"] = point, point.distance_table
        state["values"] = {
            name: derive(point) for name, derive in self._derived.items()
        }
        for key, product in self._products.items():
            state[key] = product(point)

    def calculate(
        self, state: dict[Any, Any], want_derived: bool = True, **params: Any
    ) -> bool:
        self._points += 1
        try:
            self._fill(state, self.inputs.point(self._renamed(params)))
        except DomainError as error:
            with self._stopping():
                self._reject(error)
            return False
        except Exception as error:
            raise LoggedError(self.log, "Failed at %r: %r", params, error) from error
        if want_derived:
            state["derived"] = {
                name: state["values"][name] for name in self.output_params
            }
        return True

    def _reject(self, error: DomainError) -> None:
        if self.stop_at_error:
            raise error
        if self.rejections.add(error):
            self.log.info("%s Such points are rejected, and counted.", error)
        if error.edge is not None:
            self._sampler = self._sampler or cobaya_model.calling(
                "collection", "current_point"
            )
            if self._sampler and self.rejections.is_due(len(self._sampler.collection)):
                self._judge_chain(self._sampler.collection, finished=False)

    def backgrounds_at(self, points: Array) -> Array:
        """Return the background for each row of values of the sampled parameters."""
        values = map(self.provider.model.parameterization.to_input, points)
        keys = (self.inputs.read(self._renamed(v)) for v in values)
        return backgrounds(np.array([self.inputs.cosmology(p).rows for p in keys]))

    def _judge_chain(self, chain: Any, finished: bool) -> None:
        points = chain.data[chain.sampled_params].to_numpy()
        samples = points[thinned(chain["weight"].to_numpy())]
        self.rejections.judge(
            self.backgrounds_at(samples), len(chain), finished=finished
        )

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        super().__exit__(kind, error, traceback)
        if kind is None and self._sampler and len(self._sampler.collection) >= MIN_ROWS:
            with self._stopping():
                self._judge_chain(self._sampler.collection, finished=True)

    def close(self, *args: Any) -> None:
        if self.rejections.counts:
            report = self.log.warning if self.rejections.edges else self.log.info
            report("%s", self.rejections.summary(self._points))

    def get_param(self, p: str) -> float:
        try:
            return self.current_state["values"][p]
        except KeyError:
            raise LoggedError(
                self.log, "Parameter '%s' was not requested.", p
            ) from None

    def _redshifts(self, z: Any) -> tuple[Array, tuple[int, ...], float]:
        try:
            return redshifts(z)
        except InputError as error:
            raise LoggedError(self.log, "%s", error) from None

    def _expansion(self, z: Any, quantity: int) -> Array:
        (flat, shape, _), state = self._redshifts(z), self.current_state
        values = np.empty((3, len(flat)))
        fill_expansion(state["point"].first, state["table"], flat, values)
        return values[quantity].reshape(shape or 1)

    def get_Hubble(self, z: Any, units: str = "km/s/Mpc") -> Array:
        if units not in H_units_conv_factor:
            raise LoggedError(
                self.log, "The units of H are %r.", list(H_units_conv_factor)
            )
        if isinstance(z, float) and z >= 0:
            rate = hubble_rate(self._current_state["point"].first, z)
            return np.array([rate * H_units_conv_factor[units]])
        return self._expansion(z, HUBBLE) * H_units_conv_factor[units]

    def get_angular_diameter_distance(self, z: Any) -> Array:
        if isinstance(z, float) and z >= 0:
            state = self._current_state
            return np.array([angular_distance(state["point"].first, state["table"], z)])
        return self._expansion(z, ANGULAR)

    def get_comoving_radial_distance(self, z: Any) -> Array:
        return self._expansion(z, RADIAL)

    def get_angular_diameter_distance_2(self, z_pairs: Any) -> Array:
        flat, shape, _ = self._redshifts(z_pairs)
        if shape[-1:] != (2,):
            raise LoggedError(
                self.log, "z_pairs must be a list of pairs, not %r.", z_pairs
            )
        state = self.current_state
        return between(state["point"].first, state["table"], flat.reshape(-1, 2))

    def _fraction(self, part: str, z: Any) -> Array:
        flat = self._redshifts(z)[0]
        return density_fraction(self.current_state["point"].first, part, flat)

    def get_Omega_b(self, z: Any) -> Array:
        return self._fraction("baryons", z)

    def get_Omega_cdm(self, z: Any) -> Array:
        return self._fraction("cdm", z)

    def get_Omega_nu_massive(self, z: Any) -> Array:
        return self._fraction("neutrinos", z)

    def get_Pk_interpolator(
        self,
        var_pair: Any = ("delta_tot", "delta_tot"),
        nonlinear: bool = True,
        extrap_kmin: float | None = None,
        extrap_kmax: float | None = None,
    ) -> PowerInterpolator:
        limits, state = (extrap_kmin, extrap_kmax), self.current_state
        key = ("Pk_interpolator", bool(nonlinear), *limits, *sorted(var_pair))
        if key not in state:
            k, z, power = self.get_Pk_grid(var_pair, nonlinear)
            state[key] = PowerInterpolator.of_grid(k, z, power, *limits)
        return state[key]

    def _get_z_dependent(self, quantity: str, z: Any, pool: Any = None) -> Array:
        """Look up sigma8_z or fsigma8, allowing for round-off in the redshifts."""
        known, values = self.current_state[quantity]
        z = np.array(z, dtype=float, ndmin=1)
        index = known.searchsorted(z - 1e-7)
        if not (abs(known.take(index, mode="clip") - z) < 1e-7).all():
            raise LoggedError(
                self.log, "%s was requested at %s, not %s.", quantity, known, z
            )
        return values[index]
