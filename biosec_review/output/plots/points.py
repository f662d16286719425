"""The points of a scatter plot. Each is a model, and a line ties it to that model's number in the key."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from biosec_review.metrics.core.arrays import Floats
from biosec_review.output.plots.drawing import BLUE, GREY, INK, LINE, PAPER, text_width, wrap
from biosec_review.output.plots.sheet import Sheet

Place = tuple[float, float]
Box = tuple[float, float, float, float]
"""In a sheet's pixels: its middle, and half of its width and of its height."""

_DOT = 4
"""A dot's radius. Dots that are closer than this look like one, and share a label."""
_LONGEST_LABEL = 90
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_OFFSETS = np.concatenate([r * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) for r in range(20, 260, 8)])
_ROUNDS, _MOST_TRIES = 3, 12
_COVERS, _PASSES_LABEL, _CROSSES_LINE, _PASSES_DOT, _ON_BAR = 10_000, 1_000, 60, 40, 15
"""What each flaw of a spot costs, as the pixels by which a label would rather move."""


class ModelPoint(NamedTuple):
    number: int
    place: Place
    hollow: bool = False
    marker: str = "o"
    colour: str = BLUE


def draw_dots(axes: Axes, points: Sequence[ModelPoint]) -> None:
    for point in points:
        face, edge, line = (PAPER, point.colour, 1.5) if point.hollow else (point.colour, PAPER, 0.6)
        axes.plot(*point.place, point.marker, ms=2 * _DOT, mfc=face, mec=edge, mew=line, zorder=4)


def in_pixels(sheet: Sheet, axes: Axes, places: Sequence[Place]) -> Floats:
    return np.asarray(sheet.pixels.inverted().transform(axes.transData.transform(places)))


def number_points(sheet: Sheet, axes: Axes, points: Sequence[ModelPoint], avoid: Sequence[Box] = ()) -> None:
    """`avoid` holds what else is drawn, which a label must not cover."""
    if not points:
        return
    groups = _coinciding(in_pixels(sheet, axes, [point.place for point in points]))
    dots = np.array([place for place, _ in groups])
    labels = [wrap(_ranges([points[i].number for i in members]), _LONGEST_LABEL) for _, members in groups]
    halves = np.array([(max(*map(text_width, lines), 10) / 2 + 3, LINE * len(lines) / 2 + 1) for lines in labels])
    frame = np.sort(sheet.pixels.inverted().transform(axes.get_window_extent().get_points()), axis=0)
    spots = _place(dots, halves, frame, np.reshape(avoid, (-1, 4)))
    for lines, half, spot in zip(labels, halves, spots, strict=True):
        backing = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half + spot
        axes.fill(*backing.T, transform=sheet.pixels, fc=PAPER, ec=GREY, lw=0.6, zorder=5, clip_on=False)
        sheet.write(lines, spot[0], spot[1] - LINE * len(lines) / 2, ha="center")
    ties = LineCollection(list(np.stack([dots, spots], axis=1)), transform=sheet.pixels, color=INK, lw=0.8, zorder=3)
    axes.add_collection(ties, autolim=False)


def _place(dots: Floats, halves: Floats, frame: Floats, avoid: Floats) -> Floats:
    """Where each dot's label goes. If some are hemmed in, it tries again with them all further from their dots."""
    neighbours = (np.linalg.norm(dots[:, None] - dots, axis=2) < 24).sum(axis=1) - 1
    order, tries = np.argsort(-neighbours, kind="stable"), []
    # A try takes time with the square of the number of dots, so a study of very many models gets few.
    for again in range(min(1 + 4000 // len(dots) ** 2, _MOST_TRIES)):
        # In a crowd the labels stand further off, so that the first ones leave a way out for the rest.
        costs, spots = _settle(
            dots, halves, frame, avoid, list(np.roll(order, again)), 20 + 5 * neighbours + 14 * again
        )
        if costs.max() < _PASSES_LABEL:
            return spots
        tries.append((costs.sum(), spots))
    return min(tries, key=lambda each: each[0])[1]


def _settle(
    dots: Floats, halves: Floats, frame: Floats, avoid: Floats, order: Sequence[int], reach: Floats
) -> tuple[Floats, Floats]:
    """Each label in turn takes its best spot, given the others, until none moves. Gives their costs and their spots."""
    spots, costs, placed = dots.copy(), np.zeros(len(dots)), np.zeros(len(dots), dtype=bool)
    for _ in range(_ROUNDS):
        before = spots.copy()
        for i in order:
            dot, half, placed[i] = dots[i], halves[i], False
            options = dot + _OFFSETS
            options = options[((options - half > frame[0] + 1) & (options + half < frame[1] - 1)).all(axis=1)]
            each = options[:, None]
            boxes = np.vstack([np.hstack([spots, halves + 1])[placed], avoid])
            cost = abs(np.linalg.norm(options - dot, axis=1) - reach[i])
            cost += _ON_BAR * (abs(options - dot) < half + 2).any(axis=1)  # where its own intervals are drawn
            cost += _COVERS * _within(each, boxes[:, :2], boxes[:, 2:] + half + 1).sum(axis=1)
            # It keeps off the dots, so that its own line shows and no other dot seems to be its own.
            cost += _COVERS * _within(each, dots, half + _DOT + 8).sum(axis=1)
            cost += _PASSES_LABEL * _meets(dot, each, boxes[:, :2], boxes[:, 2:]).sum(axis=1)
            cost += _PASSES_LABEL * _meets(dots[placed], spots[placed], each, half + 1).sum(axis=1)
            cost += _CROSSES_LINE * _crosses(dot, each, dots[placed], spots[placed]).sum(axis=1)
            cost += _PASSES_DOT * _meets(dot, each, dots, np.full(2, _DOT)).sum(axis=1)
            spots[i], costs[i], placed[i] = options[cost.argmin()], cost.min(), True
        if (spots == before).all():
            break
    return costs, spots


def _within(places: Floats, middles: Floats, halves: Floats) -> Floats:
    """1 where a place is in a box, and 0 elsewhere."""
    inside = abs(places - middles) < halves
    return np.asarray(inside[..., 0] & inside[..., 1], dtype=float)


def _meets(starts: Floats, ends: Floats, middles: Floats, halves: Floats) -> Floats:
    """1 where a line meets a box: the box reaches the line's own box, and has corners on both sides of the line."""
    along, towards = ends - starts, middles - starts
    aside = abs(along[..., 0] * towards[..., 1] - along[..., 1] * towards[..., 0])
    straddles = aside < abs(along[..., 0]) * halves[..., 1] + abs(along[..., 1]) * halves[..., 0]
    return np.asarray(straddles * _within((starts + ends) / 2, middles, halves + abs(along) / 2))


def _crosses(start: Floats, ends: Floats, first: Floats, last: Floats) -> Floats:
    """1 where a line from `start` to one of the `ends` crosses a line from `first` to `last`."""

    def side(a: Floats, b: Floats, point: Floats) -> Floats:
        along, towards = b - a, point - a
        return np.asarray(np.sign(along[..., 0] * towards[..., 1] - along[..., 1] * towards[..., 0]))

    parted = side(start, ends, first) != side(start, ends, last)
    return np.asarray(parted & (side(first, last, start) != side(first, last, ends)), dtype=float)


def _coinciding(places: Floats) -> list[tuple[Floats, list[int]]]:
    """Each place that the eye can tell from the others, with the points that are there."""
    groups: list[tuple[Floats, list[int]]] = []
    for i, place in enumerate(places):
        members = next((members for first, members in groups if np.linalg.norm(place - first) < _DOT), None)
        if members is None:
            groups.append((place, [i]))
        else:
            members.append(i)
    return groups


def _ranges(numbers: Sequence[int]) -> str:
    """Such as "1, 2, 4-6"."""
    runs = ([str(n) for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
