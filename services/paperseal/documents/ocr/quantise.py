"""Runs a recogniser's convolutions in 8 bits. They are most of its work; the rest needs more bits."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperseal.documents.ocr.graphs import opset13, source

# Three rows, with a column for each input channel of each of `wide_layers`: its least, mean and greatest value.
Ranges = NDArray[np.float32]

# By the digest of the recogniser. scripts/write_ranges.py measures them on made-up lines.
RANGES_FILE = Path(__file__).with_name("ranges.npz")

_LEAST_WEIGHTS = 4000
# Real lines reach further than those that we make up.
_HEADROOM = 1.25
_LEVELS = 255


@cache
def known_ranges(digest: str) -> Ranges | None:
    with np.load(RANGES_FILE) as known:
        return known[digest].astype(np.float32) if digest in known else None


def wide_layers(recogniser: Any) -> list[Any]:
    """Not those on a single row, which cost little. A padded one must follow a ReLU, so that its padding is level 0."""
    convolutions = (node for node in recogniser.get_ordered_ops() if node.get_type_name() == "Convolution")
    return [
        node
        for node in convolutions
        if np.prod(shape := list(node.input(1).get_shape())) >= _LEAST_WEIGHTS
        and node.input(0).get_partial_shape()[2] != 1
        and (shape[2:] == [1, 1] or source(node, 0).get_type_name() in ("Relu", "Concat"))
    ]


def quantise(recogniser: Any, ranges: Ranges) -> None:
    """Changes the model in place."""
    layers = wide_layers(recogniser)
    ends = np.cumsum([layer.input(1).get_shape()[1] for layer in layers])
    for layer, own in zip(layers, np.split(ranges, ends[:-1], axis=1), strict=True):
        layer.output(0).replace(_in_eight_bits(layer, own).output(0))
    recogniser.validate_nodes_and_infer_types()


def _in_eight_bits(layer: Any, ranges: Ranges) -> Any:
    """Channels differ widely in range, so each gets a step of its own, which is folded into the weights."""
    weights, (low, mean, high) = source(layer, 1).get_data(), ranges
    low, high = np.minimum(low * _HEADROOM, 0), np.maximum(high * _HEADROOM, 1e-3)
    step = (high - low) / _LEVELS
    # A whole level, so that zero, the commonest input, stays exact.
    zero = np.round(-low / step)
    bounds = _per_channel(-zero * step), _per_channel((_LEVELS - zero) * step)
    levels = opset13.fake_quantize(layer.input_value(0), *bounds, np.float32(0), np.float32(_LEVELS), _LEVELS + 1)

    folded = weights * step[:, None, None]
    scale = _weight_steps(folded)
    whole = np.round(folded / scale)
    kernel = opset13.multiply(opset13.convert(opset13.constant(whole.astype(np.int8)), np.float32), scale)
    pads, auto_pad = (layer.get_pads_begin(), layer.get_pads_end()), layer.get_attributes()["auto_pad"]
    product = opset13.convolution(levels, kernel, layer.get_strides(), *pads, [1, 1], auto_pad)
    # The mean input gives the very output that it gave before the weights were rounded.
    offset = weights.sum(axis=(2, 3)) @ mean - (whole * scale).sum(axis=(2, 3)) @ (mean / step + zero)
    return opset13.add(product, _per_channel(offset))


def _weight_steps(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without VNNI, two neighbouring channels' products are added in 16 bits. These steps keep that sum in range."""
    one, other = weights[:, ::2], weights[:, 1::2]
    largest = np.max(np.abs([one, other, one + other]), axis=(0, 2, 3, 4))
    return np.array(np.maximum(largest / 127, 1e-20), np.float32).reshape(-1, 1, 1, 1)


def _per_channel(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values.astype(np.float32).reshape(1, -1, 1, 1)
