"""Finds the lines that run through a word: a striking-out, a rule or a scanner's streak."""

import re

import cv2
import numpy as np

from paperseal.documents.geometry import Box
from paperseal.documents.marks.surface import Surface, block, grown, within

# Grey levels below the paper. A red pen scans so pale.
_PALEST_STROKE = 45
_BARE_PAPER = 225
# The paths to try grow with the square of a word's height.
_MOST_ROWS = 64


def is_crossed(surface: Surface, box: Box) -> bool:
    """Whether an upright rule, or a scanner's streak, runs down through a word's letters."""
    inside = surface.ruled[within(grown(box, -0.15 * (box[3] - box[1]), 0))]
    return bool(inside.any() and (inside.mean(axis=0) > 0.9 * 255).any())


def is_struck(surface: Surface, box: Box, text: str = "") -> bool:
    """Whether one unbroken stroke runs through the middle of a word, from end to end."""
    stretches, inset = _stretches(box, text), 0.1 * (box[3] - box[1])
    shared = surface.image[within((stretches[-1][0] + inset, box[1], stretches[0][2] - inset, box[3]))]
    # Nearly every word has bare paper between two of its letters, which is quick to see.
    if shared.size and shared.min(axis=0).max() > _BARE_PAPER:
        return False
    # Figures stand further apart than letters, so a paler stroke can be told among them.
    share = 1 / 4 if any(map(str.isdigit, text)) else 1 / 3
    is_fine = any(_has_fine_stroke(surface, each, share) for each in stretches)
    return is_fine or _has_heavy_stroke(surface, box)


def _stretches(box: Box, text: str) -> list[Box]:
    left, top, right, bottom = box
    height = bottom - top
    if len(text) == 1 or re.fullmatch(r"[^\W\d]{2,4}|\d[a-z]", text):
        # Some path leads through any few letters that touch, so here a stroke must reach beyond them.
        return [(left - 0.4 * height, top, right, bottom), (left, top, right + 0.4 * height, bottom)]
    # The stroke's ends may have been read as dashes, which can join it to the word before.
    if joined := re.fullmatch(r"([^\W\d]+-)\d[\d.]+", text):
        return [(left + (right - left) * len(joined[1]) / len(text), top, right - 0.2 * height, bottom)]
    return [grown(box, -float(np.clip((right - left) / 2 - height, 0.1 * height, 0.6 * height)), 0)]


def _has_fine_stroke(surface: Surface, box: Box, share: float) -> bool:
    """A straight one, at any slope, with that share of the letters' darkness.

    Between the letters it stands alone, which a join of blurred letters does not.
    """
    region = within(box)
    depth = cv2.subtract(surface.ground[region], surface.image[region])
    if depth is None or min(depth.shape) < 8:
        return False
    if (shrink := _MOST_ROWS / len(depth)) < 1:
        depth = cv2.resize(depth, (max(1, round(depth.shape[1] * shrink)), _MOST_ROWS), interpolation=cv2.INTER_AREA)
    rows, columns = depth.shape
    darkest = depth.max(axis=0)
    if darkest.min() < (least := max(_PALEST_STROKE, share * darkest.max())):
        return False
    middles, rises = np.meshgrid(np.arange(0.25 * rows, 0.7 * rows), np.arange(-rows, rows, 2))
    paths = middles.reshape(-1, 1) + rises.reshape(-1, 1) * np.linspace(-0.5, 0.5, columns)
    paths = paths.round().astype(np.intp).clip(0, rows - 1)
    palest = cv2.dilate(depth, block(1, 3))[paths, np.arange(columns)].min(axis=1)
    is_off_it = abs(np.arange(rows)[:, None] - paths[palest.argmax()]) > max(2, 0.12 * rows)
    is_alone = (depth * is_off_it).max(axis=0) < 0.4 * palest.max()
    return bool(palest.max() >= least and is_alone.mean() > 0.05)


def _has_heavy_stroke(surface: Surface, box: Box) -> bool:
    height = box[3] - box[1]
    region = within(grown(box, -0.1 * height, -0.27 * height))
    band = surface.ink[region]
    if band.shape[1] < height or not band.any(axis=0).all():
        return False
    # Blurred or heavy letters touch too, but only faintly, and a path through them must wander up and down.
    if band.shape[1] < 4 * height:
        depth = surface.depth[region]
        band = (depth > 0.55 * depth.max()).astype(np.uint8)
    level = cv2.morphologyEx(band, cv2.MORPH_OPEN, block(max(0.8 * height, min(1.5 * height, band.shape[1] - 2)), 1))
    return bool(level.any(axis=0).mean() > 0.95)
