"""Run the filterbank and a model's exported TDNN, without torch."""

from typing import Literal

import numpy as np
import onnxruntime

from warpword.model.acoustic.architecture import FRAME_SAMPLES, STRIDE, WINDOW_SAMPLES, frame_count
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.errors import ModelError
from warpword.model.store.modelfile import Model

BLOCK_FRAMES = 1000  # long audio goes in blocks, so that memory stays flat

Output = Literal["bands", "features", "distances"]


class Encoder:
    def __init__(self, model: Model) -> None:
        options = onnxruntime.SessionOptions()
        # Clips are short: running them side by side beats splitting one between threads.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would be planned, and kept, for each new length
        options.log_severity_level = 4
        options.add_free_dimension_override_by_name("units", len(model.vectors))
        self.context = model.architecture.context
        self.vectors, self._filterbank = model.vectors, Filterbank(model.architecture)
        self._widths = {
            "distances": len(self.vectors),
            "features": model.architecture.dimension,
            "bands": model.architecture.bands,
        }
        try:
            self._session = onnxruntime.InferenceSession(
                model.network, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            # A format 1 network holds its own filterbank.
            self._takes_samples = self._session.get_inputs()[0].name == "samples"
            shape = self(np.zeros(WINDOW_SAMPLES, np.float32), "distances").shape
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"the model's network is damaged: {error}") from None
        if shape != (1, len(self.vectors)):
            raise ModelError("the model's network is damaged: it does not fit the templates")

    def __call__(self, samples: np.ndarray, output: Output) -> np.ndarray:
        """A row for each frame: its filterbank bands, features, or distances to the units."""
        frames, (before, after) = frame_count(len(samples)), self.context
        if 0 < frames <= BLOCK_FRAMES:
            return self._block(samples, output)
        rows = np.empty((frames, self._widths[output]), np.float32)
        for first in range(0, frames, BLOCK_FRAMES):
            start, stop = max(0, first - before), first + BLOCK_FRAMES + after
            block = samples[start * FRAME_SAMPLES : stop * FRAME_SAMPLES]
            made = self._block(block, output)
            rows[first : first + BLOCK_FRAMES] = made[first - start :][:BLOCK_FRAMES]
        return rows

    def _block(self, samples: np.ndarray, output: Output) -> np.ndarray:
        if output == "bands":
            return self._filterbank(samples)[::STRIDE]
        heard = (
            {"samples": samples} if self._takes_samples else {"bands": self._filterbank(samples)}
        )
        return self._session.run([output], heard | {"vectors": self.vectors})[0]
