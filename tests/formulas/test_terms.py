import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapk_theory.formulas.terms import MAX_LOG_POWER, evaluate, pack

NAMES, SLOTS = ("u", "v", "w"), ("first", "second", "empty")
TERM = st.fixed_dictionaries(
    {
        "coefficient": st.floats(-2, 2),
        "powers": st.dictionaries(st.sampled_from(NAMES), st.floats(-2, 2)),
        "logs": st.dictionaries(st.sampled_from(NAMES), st.integers(0, MAX_LOG_POWER)),
    }
)


@given(
    formula=st.dictionaries(st.sampled_from(SLOTS[:2]), st.lists(TERM, max_size=20)),
    values=st.tuples(*[st.floats(0.5, 2)] * 3),
)
def test_a_packed_formula_is_the_sum_of_its_terms(formula, values):
    at = dict(zip(NAMES, values, strict=True))

    def value(term):
        powers = math.prod(at[name] ** p for name, p in term["powers"].items())
        logs = math.prod(math.log(at[name]) ** n for name, n in term["logs"].items())
        return term["coefficient"] * powers * logs

    found = evaluate(pack(formula, SLOTS, NAMES), np.log(values), len(SLOTS))
    wanted = [sum(map(value, formula.get(slot, []))) for slot in SLOTS]
    assert found == pytest.approx(wanted, abs=1e-8)


def test_a_variable_that_a_formula_lacks_may_have_no_logarithm():
    formula = {"first": [{"coefficient": 3, "powers": {"u": 2}}]}
    logs = np.array([math.log(2), math.nan, -math.inf])
    assert evaluate(pack(formula, SLOTS, NAMES), logs, 1)[0] == pytest.approx(12)
