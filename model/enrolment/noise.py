"""Keep a new template from matching silence and noise.

A word can hold a moment of quiet, such as the closure before the "t" of "stop". The position that
learns it fits silence better than the background does, and a warp may stay at one position for
ever, so a long enough silence would outweigh the rest of the word. Training rules that out for its
own templates. Here the model listens to steady noises, and any position that would explain one as
cheaply as the background is made dearer to stay at.
"""

from collections.abc import Iterator

import numpy as np

from warpword.model.audio.load import RATE_HZ
from warpword.model.enrolment.entries import STAY, Template
from warpword.model.recognizer import Recognizer

MARGIN = 0.3  # the energy by which a frame of noise must be dearer in a word than in the background
SLOPES = (-1.0, -0.5, 0.0, 0.5)  # of a noise's amplitude against frequency: brown to blue
HUMS_HZ = (50, 60, 120, 400)
LEVELS = (0.1, 0.0001)


def _steady_noises() -> Iterator[np.ndarray]:
    """A second each of digital silence, and of coloured noises and hums both loud and faint."""
    rng, hertz = np.random.default_rng(0), np.arange(RATE_HZ // 2 + 1)
    spectra = [(hertz + 30.0) ** slope for slope in SLOPES]
    spectra += [(hertz % pitch == 0) / (hertz + 30.0) for pitch in HUMS_HZ]
    yield np.zeros(RATE_HZ, np.float32)
    for spectrum in spectra:
        noise = np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(hertz))))
        for level in LEVELS:
            yield (level * noise / noise.std()).astype(np.float32)


class NoiseGuard:
    def __init__(self, base: Recognizer) -> None:
        model, heard = base.model, []
        for noise in _steady_noises():
            features = base.decoder.encoder(noise, "features")
            # The network hears a clip's ends differently, and most of a long noise is middle.
            heard.append(features[len(features) // 3 : -len(features) // 3].mean(0))
        self.noises = model.architecture.scale * np.array(heard)
        units = model.inventory.units[model.inventory.background]
        costs = self._costs(Template(model.vectors[units], model.springs[units]))
        self.background = costs.min(1, keepdims=True)
        quietest = [units[costs.mean(0).argmin()]]
        self.pause = Template(model.vectors[quietest], model.springs[quietest])

    def _costs(self, template: Template) -> np.ndarray:
        """(noises, positions): the energy of staying at a position for a frame, less a constant."""
        return template.springs[:, STAY] - self.noises @ template.vectors.T

    def guarded(self, template: Template) -> Template:
        springs = template.springs.copy()
        springs[:, STAY] += (self.background + MARGIN - self._costs(template)).max(0).clip(min=0)
        return template._replace(springs=springs)
