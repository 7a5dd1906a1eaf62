"""Every reliance on Cobaya's private parts; tests/cobaya/test_internals.py guards each.

Cobaya shows a component its model only after it has checked the parameters, and never
shows it the output or the sampler. They are found among the callers.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from cobaya.model import Model
from cobaya.output import Output
from cobaya.sampler import Sampler
from cobaya.tools import str_to_list

from ..core.arrays import Array
from ..core.hooks import caller_variables, intercept


class PostProcessing(NamedTuple):
    """A call of Cobaya's ``post``.

    Attributes:
        source: The output that it reads, which is false if the samples are in memory.
        target: The output that it writes, likewise.
        samples: How many rows this process is given.
        old_parameters: The names of the parameters that the chain already has.
    """

    source: Output
    target: Output
    samples: int
    old_parameters: frozenset[str]


def calling_model() -> Model | None:
    """Return the model that is setting its components up, if that is the caller."""
    return caller_variables("cobaya.model", "Model.__init__").get("self")


def calling_post() -> PostProcessing | None:
    """Return the post-processing that is building its model, if that is the caller."""
    found = caller_variables("cobaya.post", "post")
    if "output_out" not in found:
        return None
    return PostProcessing(
        found["output_in"],
        found["output_out"],
        sum(map(len, found["in_collections"])),
        frozenset(found["params_in"]),
    )


def around_resume_check(wrapper: Callable[..., None]) -> None:
    """If ``run`` is the caller, wrap its comparison of the old input with the new.

    Args:
        wrapper: Gets the output, the comparison as a function of nothing, the input as
            given, and the input with its defaults. It may change the last.
    """
    output = caller_variables("cobaya.run", "run").get("out")
    if not output or hasattr(output, "seen_by_gapk_theory"):
        return
    output.seen_by_gapk_theory = True

    def once(original: Any, given: Any, updated: Any, **options: Any) -> None:
        del output.check_and_dump_info
        wrapper(output, partial(original, given, updated, **options), given, updated)

    intercept(output, "check_and_dump_info", once)


def on_new_sampler(model: Model, action: Callable[[Sampler], None]) -> None:
    """Call ``action`` with each sampler of ``model``, once it is ready to run."""

    def notice(original: Any, size: int) -> None:
        original(size)
        found = caller_variables("cobaya.sampler", "Sampler.__init__").get("self")
        if found is not None:
            action(found)

    intercept(model, "set_cache_size", notice)


def after_each_step(sampler: Sampler, action: Callable[[], None]) -> None:
    """Call ``action`` after each step of an MCMC ``sampler``, when the model is free."""
    step = sampler.get_new_sample

    def step_and_act() -> bool:
        accepted = step()
        action()
        return accepted

    sampler.get_new_sample = step_and_act


def minimizer_widths(sampler: Sampler) -> Array | None:
    """Return each sampled parameter's scale; None unless ``sampler`` is a minimiser."""
    return getattr(sampler, "_scales", None)


def arguments_of_derived(model: Model) -> set[str]:
    """Return the names that the functions of ``model``'s derived parameters read."""
    return set().union(*model.parameterization._derived_args.values())


def add_renames(model: Model, renames: Mapping[str, Iterable[str]]) -> None:
    """Give parameters more names, by which a sampler finds them in a covariance file.

    They stay out of the recorded input, where they would stop old runs from resuming.

    Args:
        model: The run's; it is changed in place.
        renames: The further names of each parameter, by its own name.
    """
    for name, info in model.parameterization._infos.items():
        info["renames"] = sorted(
            {*str_to_list(info.get("renames") or []), *renames.get(name, ())}
        )


def keep_one_block(model: Model) -> None:
    """Stop ``drag: true`` from splitting ``model``'s parameters into fast and slow."""

    def unsplit(original: Any, split_fast_slow: bool = False, **options: Any) -> Any:
        return original(split_fast_slow=False, **options)

    intercept(model, "get_param_blocking_for_sampler", unsplit)


def table_contents(table: Any) -> list[Any]:
    """Return all that a likelihood's pandas ``table`` holds, ten times sooner than `to_numpy`."""
    return [np.asarray(block.values).tolist() for block in table._mgr.blocks]
