"""OpenVINO, imported so that it reports nothing, and the changes that are made to a network's graph."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Importing OpenVINO imports its converter, which reports usage to its makers. Barred, it is skipped.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13  # noqa: E402

__all__ = ["grey_input", "only_classes", "openvino", "opset13", "source", "with_quick_head"]


def source(node: Any, index: int) -> Any:
    feeding = node.input_value(index).get_node()
    return source(feeding, 0) if feeding.get_type_name() == "Identity" else feeding


def only_classes(model: Any, kept: list[int], count: int) -> Any:
    """The last layer scores thousands of characters, nearly all of them Chinese."""
    softmax = source(model.get_results()[0], 0)
    add = source(softmax, 0)
    product = source(add, 0)
    weights, bias = source(product, 1).get_data(), source(add, 1).get_data()
    if weights.shape[1] != count:
        raise LookupError("the characters do not match the model")
    scores = opset13.matmul(product.input_value(0), opset13.constant(weights[:, kept].copy()), False, False)
    return openvino.Model(
        [opset13.softmax(opset13.add(scores, opset13.constant(bias[kept])), 2)], model.get_parameters()
    )


def grey_input(model: Any, mean: float, deviation: float) -> Any:
    """Three equal channels through a filter are one channel through the sum of its planes."""
    first = next(node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution")
    height = model.input().get_partial_shape()[2]
    grey = opset13.parameter(
        openvino.PartialShape([1, 1, height.get_length() if height.is_static else -1, -1]), np.uint8
    )
    centred = opset13.subtract(
        opset13.divide(opset13.convert(grey, np.float32), np.float32(deviation)), np.float32(mean / deviation)
    )
    planes = opset13.constant(source(first, 1).get_data().sum(axis=1, keepdims=True))
    first.input(0).replace_source_output(centred.output(0))
    first.input(1).replace_source_output(planes.output(0))
    result = openvino.Model(model.get_results(), [grey])
    result.validate_nodes_and_infer_types()
    return result


def with_quick_head(detector: Any) -> Any:
    """The same sums as its last two layers, which each double the map's sides and take a third of its time.

    Their kernels do not overlap, so a pixel's 4 x 4 results are worked out as 16 channels, and then laid out.
    """
    last_bias = source(source(detector.get_results()[0], 0), 0)
    last = source(last_bias, 0)
    first_bias = source(source(last, 0), 0)
    first = source(first_bias, 0)
    first_kernel, last_kernel, first_offsets, last_offsets = (
        source(layer, 1).get_data() for layer in (first, last, first_bias, last_bias)
    )
    channels, same = len(last_kernel), np.eye(2, dtype=np.float32)
    # i, j: the place within the first layer's 2 x 2. k, l: that within the last layer's.
    widening = np.einsum("abij->ijba", first_kernel).reshape(4 * channels, -1)
    gathering = np.einsum("bkl,im,jn->ikjlmnb", last_kernel[:, 0], same, same).reshape(16, -1)
    hidden = _pointwise(first.input_value(0), widening, np.tile(first_offsets.ravel(), 4))
    scores = _pointwise(opset13.relu(hidden), gathering, np.tile(last_offsets.ravel(), 16))
    return openvino.Model(
        [opset13.depth_to_space(opset13.sigmoid(scores), "blocks_first", 4)], detector.get_parameters()
    )


def _pointwise(features: Any, weights: NDArray[np.float32], bias: NDArray[np.float32]) -> Any:
    """As a transposed convolution, which OpenVINO leaves in 32 bits. With fewer, a line's edge can move by a pixel."""
    kernel = opset13.constant(np.ascontiguousarray(weights.T[:, :, None, None]))
    product = opset13.convolution_backprop_data(features, kernel, [1, 1])
    return opset13.add(product, opset13.constant(bias.reshape(1, -1, 1, 1)))
