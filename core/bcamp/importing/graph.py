"""A few lines of help for writing an ONNX graph by hand."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # what the oldest supported onnxruntime reads


class Graph:
    """`graph("Add", "x", [1.0])` adds a node and returns its output. Inputs are names or constants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def columns(self, tensor: str, indices: Any) -> str:
        return self("Gather", tensor, np.array(indices, np.int64), axis=1)

    def join(self, *tensors: Any, output: str = "") -> str:
        return self("Concat", *tensors, axis=1, output=output)

    def model(self, inputs: dict[str, int], outputs: dict[str, int]) -> onnx.ModelProto:
        """Tensors are given by name and width."""
        ends = [[_tensor(name, width) for name, width in end.items()] for end in (inputs, outputs)]
        graph = helper.make_graph(self.nodes, "policy", ends[0], ends[1], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)

    def _constant(self, value: Any) -> str:
        is_index = isinstance(value, np.ndarray) and value.dtype == np.int64
        name = f"constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(value if is_index else np.asarray(value, np.float32), name)
        )
        return name


def _tensor(name: str, width: int) -> onnx.ValueInfoProto:
    if name == "behavior":
        return helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [1])
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])
