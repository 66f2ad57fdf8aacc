"""Runs the recogniser's wide 1 x 1 convolutions in 8 bits. They are most of its work; the rest needs more bits."""

import random
import string
from collections.abc import Callable, Iterator
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.ocr.graphs import openvino, opset13, source
from paperseal.documents.sheet import Grey

# One number for each channel.
Channels = NDArray[np.float32]

_LEAST_WEIGHTS = 64_000
# Real lines reach further than the few that we make up.
_HEADROOM = 1.5
_SAMPLES, _SAMPLE_WIDTH = 24, 320
_LEVELS = 255


def quantise(recogniser: Any, compile_model: Callable[[Any], Any]) -> None:
    """Changes the model in place. The same model always comes out the same."""
    layers = [node for node in recogniser.get_ordered_ops() if _is_wide(node)]
    reductions = (opset13.reduce_min, opset13.reduce_max)
    probes = [reduce(layer.input_value(0), np.array([0, 2, 3])) for layer in layers for reduce in reductions]
    probe = compile_model(openvino.Model(probes, recogniser.get_parameters()))
    height = recogniser.input().get_partial_shape()[2].get_length()
    seen = [probe.infer([line[None, None]]).to_tuple() for line in _sample_lines(height)]
    for number, layer in enumerate(layers):
        low = np.min([each[2 * number] for each in seen], axis=0)
        high = np.max([each[2 * number + 1] for each in seen], axis=0)
        layer.output(0).replace(_in_eight_bits(layer, low, high).output(0))
    recogniser.validate_nodes_and_infer_types()


def _is_wide(node: Any) -> bool:
    if node.get_type_name() != "Convolution":
        return False
    outputs, inputs, *kernel = node.input(1).get_shape()
    return bool(kernel == [1, 1] and outputs * inputs >= _LEAST_WEIGHTS)


def _in_eight_bits(layer: Any, low: Channels, high: Channels) -> Any:
    """Each channel gets a step of its own, which is folded into the weights.

    Channels differ widely in range. The step is a compromise between the input's range and the weights', as in
    SmoothQuant (Xiao et al., 2023): either alone would leave the other with few levels.
    """
    weights = source(layer, 1).get_data()[:, :, 0, 0]
    span = np.maximum(high - low, 1e-3) * _HEADROOM
    step = np.sqrt(span / np.maximum(np.abs(weights).max(axis=0), 1e-6))
    step *= (span / step).max() / _LEVELS
    # A whole level, so that zero, the commonest input, stays exact.
    zero = np.round(_LEVELS / 2 - (low + high) / 2 / step)
    bounds = _per_channel(-zero * step), _per_channel((_LEVELS - zero) * step)
    levels = opset13.fake_quantize(layer.input_value(0), *bounds, np.float32(0), np.float32(_LEVELS), _LEVELS + 1)

    folded = weights * step
    scale = np.maximum(np.abs(folded).max(axis=1, keepdims=True) / 127, 1e-20)
    whole = np.round(folded / scale)
    kernel = opset13.convert(opset13.constant(whole.astype(np.int8)[:, :, None, None]), np.float32)
    kernel = opset13.multiply(kernel, scale.astype(np.float32)[:, :, None, None])
    product = opset13.convolution(levels, kernel, layer.get_strides(), [0, 0], [0, 0], [1, 1])
    return opset13.add(product, _per_channel(-(whole * scale) @ zero))


def _per_channel(values: Channels) -> Channels:
    return values.astype(np.float32).reshape(1, -1, 1, 1)


def _sample_lines(height: int) -> Iterator[Grey]:
    """Made-up print: sharp, coarse, grainy and faxed, with the rules and the grey padding that real lines have."""
    choose, grain = random.Random(0), np.random.default_rng(0)
    alphabets = string.ascii_lowercase, string.ascii_uppercase, string.digits + ".,-/:()$%"
    for number in range(_SAMPLES):
        text = " ".join("".join(choose.choices(choose.choice(alphabets), k=choose.randint(2, 7))) for _ in range(8))
        line = np.full((height, _SAMPLE_WIDTH), 255, np.uint8)
        font, size, weight = number % 8, 0.8 + number % 5 / 10, 1 + number % 3
        cv2.putText(line, text, (4, height * 3 // 4), font, size, (0,), weight, cv2.LINE_AA)
        if number % 3 == 1:
            line[-6:-3] = 0
        shrink = 1 / (1 + number % 4)
        coarse = cv2.resize(line, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        coarse = np.clip(coarse + grain.normal(0, 12 * (number % 3), coarse.shape), 0, 255).astype(np.uint8)
        worn = cast(Grey, cv2.resize(coarse, line.shape[::-1], interpolation=cv2.INTER_CUBIC))
        if number % 2:
            worn[:, -40:] = 128
        yield np.where(worn > 150, 255, 0).astype(np.uint8) if number % 5 == 2 else worn
