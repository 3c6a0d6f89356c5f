"""Turns a published model into the int8 ONNX graph that is run, without torch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_HEADS, _EPSILON = 12, 1e-12  # MiniLM's
_FUSED = "com.microsoft"  # ONNX Runtime's own operators
_WEIGHT_RANGE = 63  # seven bits, because eight overflow on processors without VNNI

type _Value = str | NDArray[Any]  # a node's output, or a constant


def convert(published: Path, target: Path, weights_name: str) -> None:
    """The weights get a file of their own, which ONNX Runtime maps instead of copying it."""
    model = onnx.load(published) if published.suffix == ".onnx" else _cross_encoder(published)
    onnx.save(model, target, save_as_external_data=True, location=weights_name)
    shutil.copymode(target, target.with_name(weights_name))  # onnx lets only its owner read it


def _cross_encoder(weights: Path) -> onnx.ModelProto:
    """The graph takes one unpadded row of `input_ids` and `token_type_ids`, and gives a logit."""
    graph = _Graph(load_file(weights))
    states = graph.embeddings()
    layers = sum(name.endswith("query.weight") for name in graph.weights)
    for layer in range(layers):
        states = graph.layer(f"bert.encoder.layer.{layer}", states, last=layer == layers - 1)
    pooled = graph.node("Tanh", graph.exact_linear("bert.pooler.dense", states))
    return graph.model(graph.exact_linear("classifier", pooled))


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]]) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: _Value, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def embeddings(self) -> str:
        words, positions, types = (
            self.weights[f"bert.embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        table, scales = _quantized(words, axis=1, limit=127)
        rows = self.node("Cast", self.node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        rows = self.node("Mul", rows, self.node("Gather", scales, "input_ids"))
        length = self.node("Shape", "input_ids", start=1)
        rows = self.node("Add", rows, self.node("Slice", positions, np.array([0]), length))
        return self._norm("bert.embeddings", rows, self.node("Gather", types, "token_type_ids"))

    def layer(self, name: str, states: str, last: bool) -> str:
        keys, values = (
            self._linear(f"{name}.attention.self.{part}", states) for part in ("key", "value")
        )
        if last:  # only the first token reaches the classifier
            states = self.node("Gather", states, np.array([0]), axis=1)
        queries = self._linear(f"{name}.attention.self.query", states)
        attended = self.node(
            "MultiHeadAttention", queries, keys, values, num_heads=_HEADS, domain=_FUSED
        )
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._norm(f"{name}.attention.output", attended, states)
        wide = self.node("Gelu", self._linear(f"{name}.intermediate.dense", states), domain=_FUSED)
        return self._norm(f"{name}.output", self._linear(f"{name}.output.dense", wide), states)

    def exact_linear(self, name: str, value: str) -> str:
        weight, bias = self._weight_and_bias(name)
        return self.node("Add", self.node("MatMul", value, weight.T), bias)

    def model(self, output: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "cross-encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _linear(self, name: str, value: str) -> str:
        weight, bias = self._weight_and_bias(name)
        matrix, scales = _quantized(weight.T, axis=0, limit=_WEIGHT_RANGE)
        return self.node("DynamicQuantizeMatMul", value, matrix, scales[0], "", bias, domain=_FUSED)

    def _norm(self, name: str, value: str, residual: str) -> str:
        total = self.node("Add", value, residual)
        scale, bias = self._weight_and_bias(f"{name}.LayerNorm")
        return self.node("LayerNormalization", total, scale, bias, epsilon=_EPSILON)

    def _weight_and_bias(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def _quantized(matrix: NDArray[Any], axis: int, limit: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scales = np.abs(matrix).max(axis=axis, keepdims=True).clip(min=1e-9) / limit
    return np.round(matrix / scales).astype(np.int8), scales
