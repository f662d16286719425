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
_STEPS = np.linspace(0, 1, 25)[1:, None]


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
    """Each label takes the nearest spot that covers nothing, and from which its line meets the least."""
    if not points:
        return
    groups = _coinciding(in_pixels(sheet, axes, [point.place for point in points]))
    dots = np.array([place for place, _ in groups])
    frame = np.sort(sheet.pixels.inverted().transform(axes.get_window_extent().get_points()), axis=0)
    boxes = [*((x, y, _DOT + 1, _DOT + 1) for x, y in dots), *avoid]
    neighbours = (np.linalg.norm(dots[:, None] - dots, axis=2) < 24).sum(axis=1) - 1
    ties: list[Floats] = []
    for i in np.argsort(-neighbours, kind="stable"):
        lines = wrap(_ranges([points[member].number for member in groups[i][1]]), _LONGEST_LABEL)
        half = np.array([max(max(map(text_width, lines)) / 2 + 3, 8), LINE * len(lines) / 2 + 1])
        others = np.delete(np.array(boxes), i, axis=0)
        # In a crowd the labels stand further off, so that the first ones leave a way out for the rest.
        spot = _best_spot(dots[i], half, 20 + 5 * neighbours[i], frame, np.array(boxes), others, ties)
        boxes.append((spot[0], spot[1], half[0] + 1, half[1] + 1))
        ties.append(dots[i] + _STEPS * (spot - dots[i]))
        backing = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half + spot
        axes.fill(*backing.T, transform=sheet.pixels, fc=PAPER, ec=GREY, lw=0.6, zorder=5, clip_on=False)
        sheet.write(lines, spot[0], spot[1] - LINE * len(lines) / 2, ha="center")
    segments = [tie[[0, -1]] for tie in ties]
    axes.add_collection(LineCollection(segments, transform=sheet.pixels, color=INK, lw=0.8, zorder=3), autolim=False)


def _best_spot(
    dot: Floats, half: Floats, reach: float, frame: Floats, boxes: Floats, others: Floats, ties: Sequence[Floats]
) -> Floats:
    """`boxes` is all that a label must not cover, and `others` is the same without its own dot."""
    spots = dot + _OFFSETS
    spots = spots[((spots - half > frame[0] + 1) & (spots + half < frame[1] - 1)).all(axis=1)]
    covered = (
        (abs(spots[:, None] - boxes[:, :2]) < boxes[:, 2:] + half + _clearance(boxes)[:, None]).all(axis=2).sum(axis=1)
    )
    spots = spots[covered == covered.min()]
    # The nearest few hundred are choice enough, and the rest would only take time.
    detour = abs(np.linalg.norm(spots - dot, axis=1) - reach)
    nearest = np.argsort(detour, kind="stable")[:200]
    spots, cost = spots[nearest], detour[nearest]
    paths = dot + _STEPS * (spots - dot)[:, None]
    met = (abs(paths[:, :, None] - others[:, :2]) < others[:, 2:]).all(axis=3).any(axis=1)
    cost += met @ np.where(_clearance(others), 40, 400)  # to pass under a label is worse than to pass a dot
    for tie in ties:
        cost += 400 * (abs(spots[:, None] - tie) < half + 2).all(axis=2).any(axis=1)
        cost += 60 * _crosses(dot, spots, tie[0], tie[-1])
    return np.asarray(spots[cost.argmin()])


def _clearance(boxes: Floats) -> Floats:
    """A label keeps off the dots among the boxes, so that its own line shows and no other dot seems to be its own."""
    return np.where(boxes[:, 3] < LINE / 2, 7.0, 0.0)


def _crosses(start: Floats, ends: Floats, first: Floats, last: Floats) -> Floats:
    """Whether each line from `start` to one of the `ends` crosses the line from `first` to `last`."""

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
