"""A transformer in ONNX Runtime, for comparison only.

The graph has our network's weights and depth. It uses the runtime's fused operators for attention,
layer normalisation and GELU, as the runtime's own optimiser would.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.pieces import Pieces

_FUSED = "com.microsoft"


class OnnxTransformer:
    """Runs padded batches on one thread. With `int8`, its weights are quantised."""

    def __init__(self, ours: Transformer, folder: Path, int8: bool) -> None:
        self.table, self.positions = ours.table, ours.positions.array
        onnx.save(_model(ours), path := folder / "transformer.onnx")
        if int8:
            floats = {"DefaultTensorType": TensorProto.FLOAT}
            quantize_dynamic(
                path,
                folder / "int8.onnx",
                per_channel=True,
                reduce_range=True,
                extra_options=floats,
            )
            path = folder / "int8.onnx"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def encode(self, batches: Sequence[Pieces]) -> list[np.ndarray]:
        """For each batch, the (T, width) mean of each word's pieces in the last layer."""
        return list(map(self._words, batches))

    def _words(self, pieces: Pieces) -> np.ndarray:
        lengths = np.diff(pieces.offsets)
        real = np.arange(lengths.max()) < lengths[:, None]
        words = np.zeros((*real.shape, self.positions.shape[1]), np.float32)
        words[real] = self.table.read(pieces.ids)
        positions = np.broadcast_to(self.positions[: real.shape[1]], words.shape).copy()
        (h,) = self.session.run(None, {"words": words, "positions": positions, "lengths": lengths})
        own = pieces.words >= 0
        sizes = np.bincount(pieces.words[own])
        return np.add.reduceat(h[real][own], np.cumsum(sizes) - sizes) / sizes[:, None]


def _model(ours: Transformer) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def node(operator: str, *inputs: str | np.ndarray, domain: str = _FUSED, **options: Any) -> str:
        """Add an operator over arrays and earlier outputs, and return its output's name."""
        names = []
        for each in inputs:
            if isinstance(each, np.ndarray):
                weights.append(numpy_helper.from_array(each, f"weight{len(weights)}"))
            names.append(each if isinstance(each, str) else weights[-1].name)
        output = f"value{len(nodes)}"
        nodes.append(
            helper.make_node(
                operator, names, [output], f"node{len(nodes)}", domain=domain, **options
            )
        )
        return output

    def product(link: Any, x: str) -> str:
        return node("MatMul", x, link.W.array.T, domain="")

    def add_and_norm(link: Any, x: str, residual: str, *bias: np.ndarray) -> str:
        inputs = (x, residual, link.gamma.array, link.beta.array, *bias)
        return node("SkipLayerNormalization", *inputs, epsilon=link.eps)

    h = add_and_norm(ours.norm, "words", "positions")
    for layer in ours.layers:
        link = layer.query_key_value
        x = node(
            "Attention", h, link.W.array.T, link.b.array, "lengths", num_heads=ours.config.heads
        )
        x = product(layer.attention_output, x)
        h = add_and_norm(layer.attention_norm, x, h, layer.attention_output.b.array)
        x = node("BiasGelu", product(layer.intermediate, h), layer.intermediate.b.array)
        h = add_and_norm(layer.output_norm, product(layer.output, x), h, layer.output.b.array)

    shape = ["windows", "longest", ours.config.width]
    words, positions, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name in ("words", "positions", h)
    )
    lengths = helper.make_tensor_value_info("lengths", TensorProto.INT32, ["windows"])
    graph = helper.make_graph(nodes, "transformer", [words, positions, lengths], [output], weights)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8)
