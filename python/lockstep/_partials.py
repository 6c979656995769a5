"""Aggregates of parts of a column that merge into the bits of the whole."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

import lockstep._native as native
from lockstep._arrays import Array
from lockstep._column import Buffers, Column, concatenate
from lockstep._column_call import ColumnCall, handles
from lockstep._device import DeviceLike
from lockstep._group_by import aggregate_groups
from lockstep._kinds import Kind

# By the flags of an unrounded sum: none, +inf, -inf, and both or NaN.
_SPECIALS = (0.0, np.inf, -np.inf, np.nan)
_HEADER_BYTES = 8
_UNROUNDED_PIECES = {
    "sum": ["count", "unrounded_sum"],
    "mean": ["count", "unrounded_sum"],
    "var": ["count", "unrounded_sum", "unrounded_squares"],
}


class Partial(NamedTuple):
    """A part's distinct keys, and for each result the kind of its values and its pieces."""

    keys: list[Column]
    kinds: list[Kind]
    pieces: list[list[Column]]


def partial_of(
    keys: Sequence[Column], wanted: Sequence[tuple[Column, str]], device: DeviceLike
) -> Partial:
    """With no keys, the part is one group."""
    plans = [[(column, name) for name in _pieces_of(how, column._kind)] for column, how in wanted]
    flat = [piece for plan in plans for piece in plan]
    if keys:
        distinct, results = aggregate_groups(keys, flat, 0, device)
    else:
        distinct, results = [], [_aggregate_all(*piece, device) for piece in flat]
    on_host = (Column._of(column._kind, column._buffers()) for column in (*distinct, *results))
    return Partial(
        [next(on_host) for _ in distinct],
        [column._kind for column, _ in wanted],
        [[next(on_host) for _ in plan] for plan in plans],
    )


def merged(
    parts: Sequence[Partial], reductions: Sequence[str], ddof: int
) -> tuple[list[Column], list[Column]]:
    """The keys and the results of parts that are in the order of their rows."""
    parts = [part for part in parts if not part.keys or part.keys[0].size] or parts[:1]
    keys = [concatenate(column) for column in zip(*(part.keys for part in parts), strict=True)]
    group_of = Column._of(Kind.of_dtype(np.dtype(int)), Buffers(np.zeros(len(parts), int)))
    if keys:
        call = ColumnCall("cpu", *keys)
        distinct, _, inverse, _ = call(native.unique, handles(keys), True)
        assert inverse is not None
        keys = [call.column(*pair) for pair in zip(distinct, keys, strict=True)]
        group_of = call.column(inverse)

    results = []
    for i, how in enumerate(reductions):
        kind = parts[0].kinds[i]
        if len(names := dict.fromkeys(part.kinds[i].name for part in parts)) > 1 and how != "count":
            raise TypeError(f"the parts of a column differ in type: {' and '.join(names)}")
        pieces = [concatenate(p) for p in zip(*(part.pieces[i] for part in parts), strict=True)]
        merging = how if len(pieces) == 1 and how != "count" else "sum"
        first = aggregate_groups([group_of], [(pieces[0], merging)], 0, "cpu")[1][0]
        if len(pieces) == 1:
            results.append(first)
        else:
            sums = [_exact_sums(piece, group_of.tolist(), first.size) for piece in pieces[1:]]
            results.append(_finished(how, kind, np.asarray(first), sums, ddof))
    return keys, results


def _pieces_of(how: str, kind: Kind) -> list[str]:
    if how == "sum" and (kind.is_integer or kind.is_time):
        return [how]
    return _UNROUNDED_PIECES.get(how, [how])


def _aggregate_all(column: Column, name: str, device: DeviceLike) -> Column:
    call = ColumnCall(device, column)
    return call.column(call(native.aggregate, column._native, native.Aggregate[name], 0), column)


def _exact_sums(unrounded: Column, group_of: list[int], groups: int) -> list[Fraction | float]:
    """A float is an infinity or a NaN."""
    offsets, _, text = unrounded._buffers()
    assert text is not None
    rows = native.unpack_strings(offsets, text, True)
    exponents = [int.from_bytes(row[:4], "little", signed=True) for row in rows]
    lowest = min(exponents, default=0)
    totals, specials = [0] * groups, [0] * groups
    for row, exponent, group in zip(rows, exponents, group_of, strict=True):
        digits = int.from_bytes(row[_HEADER_BYTES:], "little", signed=True)
        totals[group] += digits << (exponent - lowest)
        specials[group] |= row[4]
    unit = Fraction(2) ** lowest
    return [_SPECIALS[met] or total * unit for total, met in zip(totals, specials, strict=True)]


def _finished(
    how: str, kind: Kind, counts: Array, sums: list[list[Fraction | float]], ddof: int
) -> Column:
    if kind.is_integer:
        kind = Kind.of_dtype(np.dtype(np.float64))
    exact = [
        _exact_result(how, n, ddof, *own) for n, *own in zip(counts.tolist(), *sums, strict=True)
    ]
    if kind.is_time:
        ticks = [np.iinfo(np.int64).min if isinstance(x, float) else round(x) for x in exact]
        values = np.array(ticks, np.int64).view(kind.dtype)
    else:
        limits = np.finfo(kind.dtype)
        with np.errstate(over="ignore"):
            values = np.array([_rounded(value, limits) for value in exact]).astype(kind.dtype)
    return Column._of(kind, Buffers(values, None if how == "sum" or counts.all() else counts != 0))


def _exact_result(
    how: str, count: int, ddof: int, total: Fraction | float, squares: Fraction | float = 0
) -> Fraction | float:
    if how == "sum":
        return total
    if how == "mean":
        return total / count if count else np.nan
    if count <= ddof or isinstance(total, float):
        return np.nan
    return (squares - total * total / count) / (count - ddof)


def _rounded(value: Fraction | float, limits: Any) -> float:
    """To nearest even in the precision of `limits`, as a float64 that holds that exactly."""
    if isinstance(value, float) or value == 0:
        return float(value)
    magnitude = abs(value)
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent -= magnitude < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    nearest = round(magnitude / unit) * unit
    result = float(nearest) if nearest < 2**limits.maxexp else np.inf
    return -result if value < 0 else result
