"""OpenVINO, imported so that it reports nothing, and the changes that are made to a network's graph."""

import sys
from typing import Any

import numpy as np

# Importing OpenVINO imports its converter, which reports usage to its makers. Barred, it is skipped.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13  # noqa: E402

__all__ = ["grey_input", "only_classes", "openvino", "opset13", "source"]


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
