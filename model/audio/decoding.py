"""Bytes to blocks of samples: by libsndfile where it is the quicker, and otherwise by FFmpeg."""

import io
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np
import soundfile

from warpword.model.audio import containers, wholeness
from warpword.model.audio.limits import Limits
from warpword.model.errors import AudioError

if TYPE_CHECKING:
    import av

PLAIN_HEADER = struct.Struct("<20xHHI4xHH8x")  # of a WAV: tag, channels, rate, block size, bits
BLOCK_SAMPLES = 1 << 16
GSM_FRAME_BYTES = 33
PCM_CONTAINERS = ("wav", "aiff", "au")
TIMED_CONTAINERS = ("matroska", "mp4")  # in the others, FFmpeg makes the packets' times up

Encoding = Literal["mulaw", "alaw", "s16le", "s16be", "gsm"]
Block = tuple[np.ndarray, int]  # samples (time, channels), and their rate

HEADERLESS = {
    "mulaw": ("ULAW", "FILE"),
    "alaw": ("ALAW", "FILE"),
    "s16le": ("PCM_16", "LITTLE"),
    "s16be": ("PCM_16", "BIG"),
    "gsm": ("GSM610", "FILE"),
}


def as_floats(samples: np.ndarray) -> np.ndarray:
    """Any PCM array as floats (time, channels); the longer axis is time."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise AudioError("an array must hold numbers, in one or two dimensions")
    floats = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        # Plain Python integers arrive as 64 bits, but hold 16-bit samples.
        bits = 16 if samples.itemsize == 8 else 8 * samples.itemsize
        floats = floats / np.float32(2 ** (bits - 1)) - (samples.dtype.kind == "u")
    if floats.ndim == 1:
        return floats[:, None]
    return floats.T if 0 < len(floats) < floats.shape[1] else floats


def headerless_blocks(
    data: bytes, encoding: str, rate: int | None, channels: int, limits: Limits
) -> Iterator[Block]:
    if encoding not in HEADERLESS:
        raise AudioError(f"the encoding must be one of {', '.join(HEADERLESS)}")
    subtype, endian = HEADERLESS[encoding]
    if rate is None and subtype == "PCM_16":
        raise AudioError("headerless 16-bit audio needs its sample rate")
    if encoding == "gsm":
        if channels != 1 or any(first >> 4 != 0xD for first in data[::GSM_FRAME_BYTES]):
            raise AudioError("the bytes are not one channel of GSM 06.10 in 33-byte frames")
        if len(data) % GSM_FRAME_BYTES:
            raise wholeness.truncated()
    rate = 8000 if rate is None else rate
    limits.check_shape(0, rate, channels)
    file = soundfile.SoundFile(io.BytesIO(data), "r", rate, channels, subtype, endian, "RAW")
    return _soundfile_blocks(file, limits)


def file_blocks(data: bytes, limits: Limits) -> Iterator[Block]:
    data = containers.untagged(data)
    demuxers, read_extent = containers.container_of(data)
    extent = wholeness.check_extent(data, read_extent, pcm=demuxers in PCM_CONTAINERS)
    data = data[: extent.end]
    if demuxers == "wav":
        at, size = containers.wav_samples(data)
        if at == PLAIN_HEADER.size and (plain := _plain_wav(data, size)):
            return plain
        if size is None:  # both decoders believe the header, so fill in the real size
            data = b"RIFF" + data[4 : at - 4] + struct.pack("<I", len(data) - at) + data[at:]
    if demuxers in PCM_CONTAINERS:
        try:
            file = soundfile.SoundFile(io.BytesIO(data))
        except soundfile.LibsndfileError:
            pass  # FFmpeg knows more codecs, such as G.722
        else:
            if not file.subtype.startswith("MPEG"):  # whose length libsndfile only estimates
                return _soundfile_blocks(file, limits)
            file.close()
    return _ffmpeg_blocks(data, demuxers, extent.chunked)


def _plain_wav(data: bytes, size: int | None) -> Iterator[Block] | None:
    """Mono 16-bit PCM under the shortest header. libsndfile would take a tenth of a recognition."""
    tag, channels, rate, align, bits = PLAIN_HEADER.unpack_from(data)
    if (tag, channels, align, bits) != (1, 1, 2, 16) or data[12:16] != b"fmt " or not rate:
        return None
    count = (len(data) - PLAIN_HEADER.size if size is None else size) // 2
    samples = np.frombuffer(data, "<i2", count, PLAIN_HEADER.size)[:, None]
    blocks = (samples[at : at + BLOCK_SAMPLES] for at in range(0, max(count, 1), BLOCK_SAMPLES))
    return ((block * np.float32(1 / 32768), rate) for block in blocks)


def _soundfile_blocks(file: soundfile.SoundFile, limits: Limits) -> Iterator[Block]:
    with file:
        left = file.frames
        limits.check_shape(left, file.samplerate, file.channels)
        while left:
            try:
                block = file.read(min(left, BLOCK_SAMPLES), "float32", always_2d=True)
            except soundfile.LibsndfileError:
                raise wholeness.undecodable() from None
            if not len(block):
                raise wholeness.truncated()
            left -= len(block)
            yield block, file.samplerate


def _ffmpeg_blocks(data: bytes, demuxers: str, chunked: bool) -> Iterator[Block]:
    import av  # loaded on first use: WAV callers never pay for it

    options = {"format_whitelist": demuxers, "protocol_whitelist": "none", "probesize": "32"}
    probed = "," in demuxers  # with only one allowed, probing would cost time and decide nothing
    try:
        file = av.open(io.BytesIO(data), "r", None if probed else demuxers, options)
    except av.FFmpegError, ValueError:
        if not probed:
            raise wholeness.undecodable() from None
        raise AudioError(
            "the bytes are not audio in a known format; headerless audio needs its encoding named",
            "unsupported_format",
        ) from None
    with file:
        wholeness.check_tracks(len(file.streams.audio))
        # Turning frames into arrays one by one is slow, so they wait in a queue for a full block.
        queue = av.AudioFifo()
        try:
            for silence, frame in _frames(data, file, demuxers in TIMED_CONTAINERS, chunked):
                if silence or queue.samples >= BLOCK_SAMPLES:
                    yield from _drained(queue)
                if silence:
                    shape = round(silence * frame.sample_rate), frame.layout.nb_channels
                    yield np.zeros(shape, np.float32), frame.sample_rate
                frame.pts = None
                try:
                    queue.write(frame)
                except ValueError:  # the rate has changed, and a queue holds only one
                    yield from _drained(queue)
                    (queue := av.AudioFifo()).write(frame)
            yield from _drained(queue)
        except av.FFmpegError, ValueError:
            raise wholeness.undecodable() from None


def _frames(
    data: bytes, file: av.container.InputContainer, timed: bool, chunked: bool
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Each decoded frame, after the seconds of silence that were left out before it."""
    stream = file.streams.audio[0]
    decoder, track = stream.codec_context, stream.index
    if decoder is None:
        raise AudioError("the audio track is in an unknown codec", "unsupported_format")
    decoder.thread_count = 1
    if decoder.name == "flac":
        decoder.options = {"err_detect": "crccheck+explode"}
    frames: list[av.AudioFrame] = []
    last, starts, due, decoded = None, [], None, 0
    for packet in file.demux():
        if last is None and packet.dts is not None:
            starts.append(packet.dts * float(packet.time_base or 0))
        if packet.stream_index != track or not packet.size:
            continue
        # A streamed CAF has no size, so FFmpeg takes its short last packet for a cut one.
        if packet.is_corrupt and file.format.name != "caf":
            raise wholeness.truncated()
        silence = 0.0
        if timed and (start := packet.pts) is not None:
            if last is None:
                wholeness.check_start(min(starts, default=0), chunked)
            elif start != due:
                silence = wholeness.silence_between(last, frames, packet, chunked)
            due = start + (packet.duration or 0)
        try:
            frames, last = decoder.decode(packet), packet
        except ValueError:
            if file.format.name != "mp3" or any(containers.untagged(bytes(packet))):
                raise
            continue  # it is a tag, or zeros that pad the file
        for frame in frames:
            decoded += frame.samples
            yield silence, frame
            silence = 0.0
    if last is None:
        raise wholeness.truncated()
    for frame in decoder.decode(None):
        yield 0.0, frame
    wholeness.check_last_packet(data, file, last, decoded)


def _drained(queue: av.AudioFifo) -> Iterator[Block]:
    if frame := queue.read():
        samples, count = frame.to_ndarray(), frame.layout.nb_channels
        samples = samples.T if frame.format.is_planar else samples
        yield as_floats(samples.ravel()).reshape(-1, count), frame.sample_rate
