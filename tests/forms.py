"""Every form in which people send the same speech, as functions from samples to bytes."""

import struct
from functools import partial

import numpy as np
from support import FIXTURES, RATE, encoded, pcm, saved, silence


def wav(samples, fmt_bytes=16, before=b"", after=b"", size=None):
    data = pcm(samples)
    fmt = struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16).ljust(fmt_bytes, b"\0")
    body = b"WAVEfmt " + struct.pack("<I", fmt_bytes) + fmt + before
    body += b"data" + struct.pack("<I", len(data) if size is None else size) + data + after
    return b"RIFF" + struct.pack("<I", len(body) if size is None else size) + body


def chrome_webm(samples):
    """No duration, and a cluster of unknown size."""
    data = encoded(samples, "webm", "libopus", options={"live": "1"}, live=True)
    at = data.index(b"\x1f\x43\xb6\x75") + 4
    width = 9 - data[at].bit_length()
    return data[:at] + b"\x01" + b"\xff" * 7 + data[at + width :]


def stereo(left, right):
    return lambda samples: saved(np.column_stack([left * samples, right * samples]))


def tight(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return samples[loud[0] : loud[-1]]


FRAGMENTED = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "frag_duration": "500000"}
CONTAINED = {
    **{
        f"wav {subtype}": partial(saved, subtype=subtype)
        for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW")
    },
    "wav gsm": partial(saved, rate=8000, subtype="GSM610"),
    "wav extensible": partial(saved, container="WAVEX"),
    "wav fmt 18": partial(wav, fmt_bytes=18),
    "wav junk": partial(wav, before=b"JUNK\3\0\0\0abc\0", after=b"LIST\4\0\0\0INFO"),
    "rf64": partial(saved, container="RF64"),
    "webm chrome": chrome_webm,
    "webm": partial(encoded, container="webm", codec="libopus"),
    "ogg opus": partial(encoded, container="ogg", codec="libopus"),
    "ogg vorbis": partial(saved, container="OGG"),
    "mp4 safari": partial(encoded, container="mp4", codec="aac", options=FRAGMENTED, live=True),
    "m4a": partial(encoded, container="ipod", codec="aac", rate=44_100),
    "mp3": partial(encoded, container="mp3", codec="libmp3lame", rate=44_100),
    "flac": partial(saved, container="FLAC"),
    "amr": lambda _: (FIXTURES / "pin.amr").read_bytes(),
    "flac streamed": partial(encoded, container="flac", codec="flac", live=True),
    "mp3 streamed": partial(encoded, container="mp3", codec="libmp3lame", live=True),
    "aac": partial(encoded, container="adts", codec="aac"),
    "mp3 8 kHz": partial(encoded, container="mp3", codec="libmp3lame", rate=8000, live=True),
    "mp3 22 kHz": partial(saved, rate=22_050, container="MP3"),
    "aiff": partial(saved, container="AIFF"),
    "au": partial(saved, container="AU"),
    "caf": partial(saved, container="CAF"),
}
FORMS = {
    **CONTAINED,
    **{f"wav size {s:#x}": partial(wav, size=s) for s in (0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)},
    **{f"{r} Hz": partial(saved, rate=r) for r in (8000, 11025, 22050, 44100, 48000, 96000)},
    "stereo": stereo(1, 1),
    "one side": stereo(0, 1),
    "inverted side": stereo(1, -1),
    "dc offset": lambda samples: saved(0.5 * samples + 0.3),
    "quiet": lambda samples: saved(samples / 10**1.5),
    "clipped": lambda samples: saved(np.clip(4 * samples / np.abs(samples).max(), -1, 1)),
    "digital silence": lambda samples: saved(np.concatenate([silence(2), samples, silence(2)])),
    "no silence": lambda samples: saved(tight(samples)),
}
