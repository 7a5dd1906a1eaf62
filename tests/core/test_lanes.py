"""Lanes give what NumPy gives, and never touch what lies past a row's end."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapk_theory.core.jit import inline, kernel
from gapk_theory.core.lanes import WIDTH, if_above
from gapk_theory.core.rows import four_at, lane, read, read_some, total, write_some
from gapk_theory.core.vector_math import STRIP, fill_product

seeds = st.integers(0, 1000)


def mixture(x):
    rational = (2 - x) * x**3 / (1 + abs(-x)) + np.minimum(x, 3) - np.maximum(2.5, x)
    waves = np.exp(-x) + np.log(x) * np.sin(x) + np.sqrt(x) + x**0.3
    return rational + waves + np.floor(x) + np.rint(x) + if_above(x, 4.0, x, -1.0)


compiled_mixture = inline(mixture)


@kernel
def fill_mixture(x, out):
    for j in range(0, len(x), WIDTH):
        write_some(out, (0, j), compiled_mixture(read_some(x, j, WIDTH)))


@given(seed=seeds, size=st.integers(1, 70))
def test_arithmetic_is_numpys_for_a_row_of_any_length(seed, size):
    x, out = np.random.default_rng(seed).uniform(0.1, 9, size), np.full((2, size), 7.0)
    fill_mixture(x, out)
    np.testing.assert_allclose(out[0], mixture(x), rtol=1e-11, atol=1e-11)
    assert (out[1] == 7).all()


@kernel
def gathered(table, places):
    out = np.empty((4, len(places)))
    for j in range(0, len(places), WIDTH):
        found = four_at(table, (1, 2), read_some(places, j, WIDTH))
        for i in range(4):
            write_some(out, (i, j), found[i])
    return out, four_at(table, (1, 2), places[0])


@given(seed=seeds, size=st.integers(1, 40))
def test_four_neighbours_are_found_at_each_place(seed, size):
    rng = np.random.default_rng(seed)
    table, places = rng.normal(size=(2, 30)), rng.uniform(0, 25, size)
    expected = table[1, 2 + places.astype(int) + np.arange(4)[:, None]]
    many, one = gathered(table, places)
    assert (many == expected).all() and (one == expected[:, 0]).all()


@kernel
def sum_and_last(x):
    return total(read(x, 1, 24)), lane(read(x, 1, 24), 23)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_either_precision_is_read_in_double(kind):
    x = np.linspace(0.1, 3, 25, dtype=kind)
    assert sum_and_last(x) == pytest.approx((math.fsum(x[1:]), x[-1]), rel=1e-14)


@given(seed=seeds, rows=st.integers(1, 9), columns=st.integers(STRIP, 3 * STRIP))
def test_a_product_is_numpys(seed, rows, columns):
    rng = np.random.default_rng(seed)
    left, right = (
        rng.integers(-1, 2, (10, 7)) * rng.random(7),
        rng.normal(size=(7, columns)),
    )
    out = np.full((10, columns), 7.0)
    fill_product(left, rows, right, out)
    np.testing.assert_allclose(out[:rows], left[:rows] @ right, atol=1e-13)
    assert (out[rows:] == 7).all()


def test_an_inline_function_may_not_hand_back_an_array():
    both = inline(lambda x: (x, x))
    with pytest.raises(numba.TypingError, match="returns an array"):
        numba.njit(lambda x: both(x)[0][0])(np.ones(3))
