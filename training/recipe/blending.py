"""Go halfway back from a fine-tuned network to the one that it began as.

On voices that neither has heard, the mean makes fewer errors than both.
"""

from dataclasses import replace

import numpy as np

from warpword.model.store.modelfile import Model
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network


def halfway(first: Model, second: Model) -> Model:
    def mean(*arrays: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean(arrays, 0, np.float32))

    vectors = mean(first.vectors, second.vectors)
    blend = replace(
        second,
        weights={name: mean(first.weights[name], own) for name, own in second.weights.items()},
        vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        springs=mean(first.springs, second.springs),
    )
    network = Network(blend.architecture, Lexicon(blend.inventory))
    network.start_from(blend)
    return network.to_model()
