"""The TDNN and the distances as one ONNX graph, with 8-bit matrices."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.export import Dim

from warpword.model.acoustic.architecture import Architecture
from warpword.model.acoustic.tdnn import TDNN
from warpword.model.acoustic.templates import unit_distances


class _Served(nn.Module):
    """The template vectors are an input, so that enrolment can add words without torch."""

    def __init__(self, architecture: Architecture, tdnn: TDNN) -> None:
        super().__init__()
        self.tdnn, self.scale = tdnn, architecture.scale

    def forward(self, bands: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = self.tdnn(bands.T)
        return unit_distances(features, vectors, self.scale), features


def _quantised(proto: onnx.ModelProto) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        # Seven bits of the eight: processors without VNNI overflow on the full range.
        quantize_dynamic(proto, path, ["MatMul"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def export(architecture: Architecture, tdnn: TDNN) -> bytes:
    logging.disable(logging.WARNING)  # both libraries give advice meant for other networks
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Served(architecture, tdnn).eval(),
                (torch.zeros(99, architecture.bands), torch.zeros(7, architecture.dimension)),
                input_names=["bands", "vectors"],
                output_names=["distances", "features"],
                dynamic_shapes=({0: Dim("hops")}, {0: Dim("units")}),
                dynamo=True,
                optimize=False,
                opset_version=18,
                verbose=False,
            )
        assert program is not None
        proto = _quantised(program.model_proto)
    finally:
        logging.disable(logging.NOTSET)
    for node in proto.graph.node:  # stack traces, with the paths of the machine that trained it
        node.ClearField("metadata_props")
    proto.graph.ClearField("metadata_props")
    return proto.SerializeToString()
