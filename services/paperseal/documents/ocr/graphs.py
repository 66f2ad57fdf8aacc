"""OpenVINO, imported so that it reports nothing, and the walk from a layer to what feeds it."""

import sys
from typing import Any

# Importing OpenVINO imports its converter, which reports usage to its makers. Barred, it is skipped.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13  # noqa: E402

__all__ = ["openvino", "opset13", "source"]


def source(node: Any, index: int) -> Any:
    feeding = node.input_value(index).get_node()
    return source(feeding, 0) if feeding.get_type_name() == "Identity" else feeding
