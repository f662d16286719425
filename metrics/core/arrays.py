"""Counting and grouping on arrays of small whole numbers."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def codes(column: pd.Series) -> Ints:
    """A categorical column as numbers, with -1 where it is missing."""
    numbers: Ints = column.array.codes.astype(np.int64)
    return numbers


def renumber(numbers: Ints) -> Ints:
    """The same numbers in the same order, but from 0 and without gaps."""
    places: Ints = np.cumsum(np.bincount(numbers) > 0) - 1
    return places[numbers]


def distinct(numbers: Ints) -> Ints:
    """The numbers that occur, in order: what each result of `renumber` stands for."""
    return np.flatnonzero(np.bincount(numbers))


def combinations_of(*keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Number the distinct combinations of keys, each from -1 up, in sorted order.

    Gives each entry's number and, for each number, one entry that has it.
    """
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        combined = combined * (int(key.max(initial=0)) + 2) + key + 1
    numbers, found = pd.factorize(combined, sort=True, size_hint=1)  # else its table is sized for every entry
    examples = np.empty(len(found), np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples


def split(numbers: Ints, size: int) -> list[Ints]:
    """For each number below `size`, the places that hold it, in order."""
    if not size:
        return []
    ends = np.cumsum(np.bincount(numbers, minlength=size))
    return np.split(np.argsort(numbers, kind="stable"), ends[:-1])


def totals(numbers: Ints, size: int, values: NDArray[Any] | None = None) -> Floats:
    """For each number below `size`, the count of its entries or the sum of their values."""
    return np.bincount(numbers, values, size).astype(np.float64)


def tabulate(keys: tuple[NDArray[Any], ...], shape: tuple[int, ...], values: NDArray[Any] | None = None) -> Ints:
    """A cross table of counts, or of the sums of whole numbers."""
    size = int(np.prod(shape))
    if not size:
        return np.zeros(shape, dtype=np.int64)
    return np.bincount(np.ravel_multi_index(keys, shape), values, size).astype(np.int64).reshape(shape)


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
