"""A stream's binary frames to samples. A WAV header among them is read, and not heard."""

import io
import struct

import numpy as np
import soundfile

from warpword.model.audio.containers import RIFF_CHUNK, wav_samples
from warpword.model.errors import AudioError

SAMPLE_BYTES = {
    "PCM_U8": 1,
    "ULAW": 1,
    "ALAW": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
}


def _decoded(data: bytes, subtype: str, channels: int) -> np.ndarray:
    """Floats (time, channels). libsndfile insists on a rate, which changes no sample."""
    with soundfile.SoundFile(io.BytesIO(data), "r", 1, channels, subtype, "LITTLE", "RAW") as file:
        return file.read(dtype="float32", always_2d=True)


_MULAW = _decoded(bytes(range(256)), "ULAW", 1)[:, 0]


def mulaw_samples(data: bytes) -> np.ndarray:
    return _MULAW[np.frombuffer(data, np.uint8)]


class FrameReader:
    """Reads one stream's frames: as mono 16-bit PCM, until a WAV header says otherwise.

    A header may open any frame, and describes the frames that follow it too.
    """

    def __init__(self) -> None:
        self.rate: int | None = None  # as the latest header gave it
        self._subtype, self._channels = "PCM_16", 1
        self._unfinished = b""  # the start of a sample that the next frame completes
        self._stated: int | None = None  # how many more bytes of samples the header promised

    def read(self, frame: bytes) -> np.ndarray:
        """The frame's samples, as mono floats."""
        if frame.startswith((b"RIFF", b"RF64")) and frame.startswith(b"WAVE", 8):
            frame = self._past_header(frame)
        if self._stated is not None and self._stated >= 0:
            # What follows the promised samples is either the file's closing notes or more sound.
            if RIFF_CHUNK.match(frame, self._stated):
                frame, self._stated = frame[: self._stated], None
            else:
                self._stated -= len(frame)
        data = self._unfinished + frame
        whole = len(data) - len(data) % (SAMPLE_BYTES[self._subtype] * self._channels)
        data, self._unfinished = data[:whole], data[whole:]
        if (self._subtype, self._channels) == ("PCM_16", 1):  # the usual case, and far quicker
            return np.frombuffer(data, "<i2") / np.float32(32768)
        return _decoded(data, self._subtype, self._channels).mean(1)

    def _past_header(self, frame: bytes) -> bytes:
        try:
            at, self._stated = wav_samples(frame)
            with soundfile.SoundFile(io.BytesIO(frame)) as file:
                layout = file.samplerate, file.subtype, file.channels
        except struct.error, soundfile.LibsndfileError:
            raise AudioError("the WAV header is damaged, or is not whole in one frame") from None
        if layout[1] not in SAMPLE_BYTES:
            raise AudioError("a streamed WAV must hold PCM, mu-law or A-law", "unsupported_format")
        self.rate, self._subtype, self._channels = layout
        self._unfinished = b""
        return frame[at:]
