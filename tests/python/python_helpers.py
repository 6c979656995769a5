"""Arrays, comparisons and child processes for the Python package's tests."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

ROOT = Path(__file__).parents[2]
DUEL = ROOT / "examples/rollout/duel.json"
INTEGERS = ["int32", "int64", "uint32", "uint64"]
KEYS = [*INTEGERS, "float32", "float64"]


@st.composite
def key_arrays(draw, dtypes=KEYS, max_dims=3):
    """Any shape and layout, often with repeats."""
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = draw(arrays.array_shapes(max_dims=max_dims, min_side=0, max_side=150 // max_dims**2))
    few = draw(st.lists(arrays.from_dtype(dtype), min_size=1, max_size=6))
    elements = st.sampled_from(few) | arrays.from_dtype(dtype)
    array = draw(arrays.arrays(dtype, shape, elements=elements, fill=st.sampled_from(few)))
    return draw(st.sampled_from(LAYOUTS))(array)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = [
    np.array,
    np.asfortranarray,
    read_only,
    unaligned,
    lambda array: array[..., ::-1],
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    lambda array: array.astype(array.dtype.newbyteorder()),
]


def random_keys(dtype, size, distinct=None, seed=0):
    random = np.random.default_rng(seed)
    pool = np.frombuffer(random.bytes((distinct or size) * np.dtype(dtype).itemsize), dtype)
    return pool if distinct is None else pool[random.integers(0, distinct, size)]


def assert_same(actual, expected):
    """The same shape, dtype and values; NaNs equal each other."""
    expected = np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


def command(*arguments):
    binary = os.environ["LOCKSTEP_BINARY"]
    return subprocess.run([binary, *map(str, arguments)], check=True, capture_output=True).stdout


def python_command(code):
    prelude = f"import lockstep, numpy as np, os, sys\nDUEL = {str(DUEL)!r}\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(code)]


def run_python(code):
    """Runs code in a fresh process, where a hang or a crash fails only this test."""
    result = subprocess.run(python_command(code), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout
