import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.model.quantities import MAX_AMOUNT, format_amount, parse_amount


@pytest.mark.parametrize(
    ("resource", "written", "amount"),
    [
        pytest.param("cpu", 2, 2000, id="a bare number is cores"),
        pytest.param("cpu", ".1", 100, id="the leading zero may be left out"),
        pytest.param("cpu", "5.", 5000, id="so may the fraction"),
        pytest.param("cpu", "+300m", 300, id="a plus sign is allowed"),
        pytest.param("cpu", "15e-1", 1500, id="an exponent may be negative"),
        pytest.param("cpu", "250500u", 251, id="less than a millicore is rounded up"),
        pytest.param("cpu", 0.0005, 1, id="a float is read as it was written"),
        pytest.param("cpu", "100000000n", 100, id="metrics come in nanocores"),
        pytest.param("memory", "1.5Gi", 3 * 2**29, id="binary suffixes are powers of 1024"),
        pytest.param("memory", "129M", 129_000_000, id="decimal suffixes are powers of 1000"),
        pytest.param("memory", "1E3", 1000, id="E before digits is an exponent"),
        pytest.param("memory", "0.001E", 10**15, id="E alone is exa"),
        pytest.param("memory", "1500m", 2, id="part of a byte is a whole byte"),
    ],
)
def test_spellings(resource, written, amount):
    assert parse_amount(resource, written) == amount


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("2GB", "Did you mean 2Gi?"),
        ("256G1", "Did you mean 256Gi?"),
        ("1K", "not a quantity"),
        ("", "not a quantity"),
        (True, "not a quantity"),
        (float("inf"), "not a quantity"),
        ("-1", "negative"),
        ("9Ei", "too large"),
    ],
)
def test_what_is_not_a_quantity_says_why(written, said):
    with pytest.raises(ValueError, match=said.replace("?", r"\?")):
        parse_amount("memory", written)


@settings(derandomize=True)
@given(st.sampled_from(["cpu", "memory", "pods"]), st.integers(0, MAX_AMOUNT))
def test_a_formatted_amount_reads_back(resource, amount):
    assert parse_amount(resource, format_amount(resource, amount)) == amount
