"""What the operations on columns must give, from Python's lists and fractions. A null is None."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

FLOATS = ["float16", "float32", "float64"]
INTEGERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS = [*INTEGERS, *FLOATS]
TYPES = [*NUMBERS, "str", "bytes"]


def nearest(exact, dtype):
    """Chooses among the floats around an estimate, so it shares no method with the library."""
    limits = np.finfo(dtype)
    largest = Fraction(float(limits.max))
    if abs(exact) >= (largest + 2**limits.maxexp) / 2:
        return math.inf if exact > 0 else -math.inf
    guess = np.array(float(min(abs(exact), largest)), dtype)
    around = [guess, np.nextafter(guess, limits.max), np.nextafter(guess, guess * 0)]
    best = min(
        around,
        key=lambda x: (abs(Fraction(float(x)) - abs(exact)), int(x.view(f"u{x.itemsize}")) % 2),
    )
    return -float(best) if exact < 0 else float(best)


def wrapped(total, dtype):
    return total % 2**64 if dtype.startswith("u") else (total + 2**63) % 2**64 - 2**63


def rank(value):
    """Orders keys: zeros are equal, and so are NaNs."""
    return (2,) if value is None else (1,) if value != value else (0, value)


def reduced(items, dtype, how, ddof=0):
    values = [item for item in items if item is not None]
    if how == "count":
        return len(values)
    if how == "sum" and dtype in INTEGERS:
        return wrapped(sum(values), dtype)
    if not values and how != "sum":
        return None
    if how in ("first", "last"):
        return values[0 if how == "first" else -1]
    if how in ("min", "max"):
        return (min if how == "min" else max)(values, key=lambda x: (rank(x), repr(x)[0] != "-"))
    if specials := [value for value in values if not math.isfinite(value)]:
        return math.nan if how == "var" else sum(specials)
    exact, count = sum(map(Fraction, values)), len(values)
    if how == "mean":
        exact /= count
    elif how == "var":
        if count <= ddof:
            return math.nan
        exact = sum((Fraction(value) - exact / count) ** 2 for value in values) / (count - ddof)
    return nearest(exact, dtype if dtype in FLOATS else "float64")


def groups(*keys):
    """Each group's rows, in the order of the keys."""
    rows = {}
    for row, key in enumerate(zip(*keys, strict=True)):
        rows.setdefault(tuple(map(rank, key)), []).append(row)
    return [rows[key] for key in sorted(rows)]


def order(keys, descending):
    rows = list(range(len(keys[0])))
    for key, reverse in reversed(list(zip(keys, descending, strict=True))):
        rows.sort(key=lambda row, key=key: rank(key[row]), reverse=reverse)
        rows.sort(key=lambda row, key=key: key[row] is None)
    return rows


def assert_items(actual, expected):
    """By their text, which tells the zeros apart and lets NaNs be equal."""
    assert repr(np.asarray(actual).tolist()) == repr(expected)


def elements(dtype):
    if dtype in NUMBERS:
        return arrays.from_dtype(np.dtype(dtype)).map(lambda number: number.item())
    tails = st.text("\0ab\xe9\uffff\U0001f600", max_size=4)
    text = st.builds(
        str.__add__, st.sampled_from(["", "1234567", "a long shared start " * 3]), tails
    )
    return text if dtype == "str" else text.map(str.encode)


@st.composite
def item_lists(draw, dtype, size, few=None):
    few = few or draw(st.lists(elements(dtype), min_size=1, max_size=4))
    item = st.sampled_from(few + [None] * draw(st.integers(0, 1)))
    if draw(st.booleans()):
        item |= elements(dtype)
    return draw(st.lists(item, min_size=size, max_size=size))


def arrow_of(items, dtype):
    if dtype not in NUMBERS:
        return pa.array(items, pa.string() if dtype == "str" else pa.binary())
    values = np.array([0 if item is None else item for item in items], dtype)
    return pa.array(values, mask=np.array([item is None for item in items], bool))


@st.composite
def laid_out(draw, items, dtype):
    """The items in one of the forms that a caller may have."""
    whole, cut = arrow_of(items, dtype), draw(st.integers(0, len(items)))
    forms = [
        whole,
        arrow_of(items[:cut] + items, dtype)[cut:],
        pa.chunked_array([whole[:cut], whole[cut:]]),
    ]
    if dtype in NUMBERS and None not in items:
        forms.append(np.array(items, dtype))
    if dtype in ("str", "bytes", "int64"):
        forms.append(pa.chunked_array([part.dictionary_encode() for part in forms[2].chunks]))
        forms.append(whole.dictionary_encode(null_encoding="encode"))
    if dtype == "str":
        forms += [pa.array(items, pa.string_view()), whole.cast(pa.large_string())]
    if dtype in ("str", "bytes") and set(items) - {None}:
        forms.append(items)
    return draw(st.sampled_from(forms))


def draw_column(data, size, dtypes=TYPES):
    """Its items, its dtype and the argument to pass."""
    dtype = data.draw(st.sampled_from(dtypes))
    items = data.draw(item_lists(dtype, size))
    return items, dtype, data.draw(laid_out(items, dtype))


SIZES = st.integers(0, 40)
