"""Run a model's exported filterbank and TDNN, without torch."""

from typing import Literal

import numpy as np
import onnxruntime

from warpword.model.acoustic.architecture import (
    FRAME_SAMPLES,
    TREBLE_BANDS,
    WINDOW_SAMPLES,
    Architecture,
    frame_count,
    hop_count,
)
from warpword.model.acoustic.signals import Signal
from warpword.model.errors import ModelError
from warpword.model.store.modelfile import Model

BLOCK_FRAMES = 1000  # long audio goes in blocks, so that memory stays flat

Output = Literal["bands", "features", "distances"]


def feed(signal: Signal, architecture: Architecture) -> dict[str, np.ndarray]:
    """The filterbank's inputs, by name. Treble that is not known is silent."""
    if not architecture.treble:
        return {"samples": signal.samples}
    if (treble := signal.treble) is None:
        treble = np.zeros((TREBLE_BANDS, hop_count(len(signal))), np.float32)
    return {"samples": signal.samples, "treble": treble}


class Encoder:
    def __init__(self, model: Model) -> None:
        options = onnxruntime.SessionOptions()
        # Clips are short: running them side by side beats splitting one between threads.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would be planned, and kept, for each new length
        options.log_severity_level = 4
        options.add_free_dimension_override_by_name("units", len(model.vectors))
        self.architecture, self.context = model.architecture, model.architecture.context
        self.vectors = model.vectors
        self._widths = {
            "distances": len(self.vectors),
            "features": model.architecture.dimension,
            "bands": model.architecture.inputs,
        }
        try:
            self._session = onnxruntime.InferenceSession(
                model.network, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            shape = self(Signal(np.zeros(WINDOW_SAMPLES, np.float32)), "distances").shape
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"the model's network is damaged: {error}") from None
        if shape != (1, len(self.vectors)):
            raise ModelError("the model's network is damaged: it does not fit the templates")

    def __call__(self, signal: Signal, output: Output) -> np.ndarray:
        """A row for each frame: its filterbank bands, features, or distances to the units."""
        frames, (before, after) = frame_count(len(signal)), self.context
        if 0 < frames <= BLOCK_FRAMES:
            return self._run(signal, output)
        rows = np.empty((frames, self._widths[output]), np.float32)
        for first in range(0, frames, BLOCK_FRAMES):
            start, stop = max(0, first - before), first + BLOCK_FRAMES + after
            made = self._run(signal[start * FRAME_SAMPLES : stop * FRAME_SAMPLES], output)
            rows[first : first + BLOCK_FRAMES] = made[first - start :][:BLOCK_FRAMES]
        return rows

    def _run(self, signal: Signal, output: Output) -> np.ndarray:
        inputs = feed(signal, self.architecture) | {"vectors": self.vectors}
        return self._session.run([output], inputs)[0]
