"""What a model of gravity is: it changes the growth equation, or reshapes the spectrum."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...background.domain import Domain
from ...background.friedmann import Background
from ...core.arrays import Array, Value
from ...formulas.grid import growth_spline
from ..fields import TYPICAL_HORIZON, rate_between, rate_ends
from ..linear.growth import COLD, growth, growth_points

#: A model's parameters by name: numbers, or arrays that broadcast with the other inputs.
Values = Mapping[str, Value]
#: From a model's parameters to P / P_GR and f - f_GR, at some wavenumbers.
Boost = Callable[[Values], tuple[Array, Array]]


@dataclass(frozen=True)
class GravityParameter:
    """A parameter of a model of gravity.

    Attributes:
        latex: Its label, without dollars.
        value: Its default, and where a likelihood starts to sample it.
        bounds: The ends of its uniform prior in a likelihood.
        step: A first guess at the width of its posterior.
        sampled: Whether a likelihood samples it, unless told otherwise.
    """

    latex: str
    value: float
    bounds: tuple[float, float]
    step: float
    sampled: bool = True


class Gravity:
    """General relativity. Any other model is a `ModifiedGrowth` or a `Deformation`.

    Attributes:
        name: What users write after ``gravity:``.
        parameters: Its parameters, by name.
        domain: The backgrounds for which it holds, if not all.
        changes_growth: Whether it acts in the growth equation.
        deforms: Whether it multiplies the spectrum by a function of k.
    """

    name: str = "gr"
    parameters: Mapping[str, GravityParameter] = {}
    domain: Domain | None = None
    changes_growth = False
    deforms = False

    @property
    def is_gr(self) -> bool:
        """Whether it leaves every result as it is."""
        return not (self.changes_growth or self.deforms)

    @property
    def defaults(self) -> dict[str, float]:
        """The value of each parameter that is left out."""
        return {name: parameter.value for name, parameter in self.parameters.items()}

    def check_given(self, names: Collection[str]) -> None:
        """Raise `InputError` unless these ``names`` of its parameters may be given."""

    def parameters_for(self, named: Collection[str]) -> Mapping[str, GravityParameter]:
        """Return the parameters that a likelihood has.

        Args:
            named: The parameters that its options name, which may choose between forms.
        """
        return self.parameters

    def log_growth(
        self,
        bgs: Array,
        scale: Array,
        z: Array,
        values: Values,
        first_format: bool = False,
    ) -> Array:
        """Solve the growth equation in this gravity.

        Args:
            bgs: A `Background` row for each cosmology.
            scale: Each one's s, in Mpc, of the nodes x = k s.
            z: The redshifts.
            values: Its parameters: numbers, or one for each cosmology.
            first_format: See `growth`.

        Returns:
            ln D, as `growth` does.
        """
        return growth(bgs, scale, z, None, first_format or None)

    def form(self, cosmo: Background, k_h: Array) -> Callable[[Values], Value]:
        """Return the factor on P at ``k_h``, in h/Mpc, as a function of the parameters.

        The fields of ``cosmo`` and the parameters are numbers, or columns that broadcast
        with ``k_h``. Do here what does not depend on the parameters.
        """
        return lambda _: np.ones_like(k_h)

    def boost(self, bg: Array, k: Array, z: float) -> Boost:
        """Return what it does to cold matter's spectrum, for use on any code's.

        Args:
            bg: One cosmology's `Background` row.
            k: The wavenumbers, in 1/Mpc.
            z: The redshift.
        """
        cosmo, same_rate = Background(bg), np.zeros(len(k))
        form = self.form(cosmo, k / cosmo.h)
        return lambda values: (form(values), same_rate)

    def fast_boost(self, bg: Array, k: Array, z: float) -> Boost:
        """Return `boost` for a sampler, which calls it often.

        Args:
            bg: One cosmology's `Background` row.
            k: The wavenumbers, in 1/Mpc, ascending.
            z: The redshift.
        """
        return self.boost(bg, k, z)


class Deformation(Gravity, ABC):
    """A model that multiplies GR's spectrum by `form`, at every redshift."""

    deforms = True

    @abstractmethod
    def form(self, cosmo: Background, k_h: Array) -> Callable[[Values], Value]:
        """Return the factor on P; see `Gravity.form`."""


class ModifiedGrowth(Gravity, ABC):
    """A model in which matter feels `mu` times Newton's constant, and light does not.

    The expansion, and everything before recombination, are those of GR.
    """

    changes_growth = True

    @abstractmethod
    def mu(self, cosmo: Background, k: Array, a: Array, values: Values) -> Value:
        """Return G_eff / G, which may leave out any axis that it does not depend on.

        Every argument has the axes (cosmology, time, wavenumber), or broadcasts to them.

        Args:
            cosmo: The cosmologies.
            k: Wavenumbers, in 1/Mpc.
            a: Scale factors, from recombination to today.
            values: The model's parameters, with the defaults filled in.
        """

    def log_growth(
        self,
        bgs: Array,
        scale: Array,
        z: Array,
        values: Values,
        first_format: bool = False,
    ) -> Array:
        """Solve the growth equation with `mu`; see `Gravity.log_growth`."""
        k, a = growth_points(bgs, scale, first_format or None)
        table = np.empty((len(bgs), a.shape[1], k.shape[2]))
        given = self.defaults | shaped(values, (-1, 1, 1))
        table[...] = self.mu(Background(bgs[:, None, None]), k, a, given)
        return growth(bgs, scale, z, table, first_format or None)

    def boost(self, bg: Array, k: Array, z: float) -> Boost:
        """Return the change of cold matter's growth; see `Gravity.boost`."""
        bgs, scale = bg[None], np.full(1, TYPICAL_HORIZON)
        if self.domain is not None:
            self.domain.check(bgs)
        spline = _spline_to(k.tobytes())

        ends = rate_ends(np.full(1, z))
        # No coefficients file decides a likelihood's steps, so they stay those of format 1.
        newtonian = growth(bgs, scale, ends, None, True)[0, :, COLD]

        def of(values: Values) -> tuple[Array, Array]:
            modified = self.log_growth(bgs, scale, ends, values, first_format=True)
            gains = (modified[0, :, COLD] - newtonian).dot(spline)
            # The mean of the difference's two ends is the gain of D at z; P gains twice it.
            return np.exp(gains[0] + gains[1]), rate_between(gains)[0]

        return of


@lru_cache(maxsize=16)
def _spline_to(k: bytes) -> Array:
    return growth_spline(np.log(np.frombuffer(k) * TYPICAL_HORIZON))


def shaped(values: Values, shape: tuple[int, ...]) -> dict[str, Value]:
    """Return ``values``, with each array among them given this ``shape``."""
    return {
        name: value.reshape(shape) if isinstance(value, np.ndarray) else value
        for name, value in values.items()
    }
