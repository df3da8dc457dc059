"""Judge whether a file holds one whole recording.

Decoders read a file that is cut, joined or shuffled without complaint, and half a PIN must not pass
for a whole one. The evidence is the sizes that the container states, and the packets' times.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from warpword.model.audio.containers import Extent, untagged
from warpword.model.errors import AudioError

if TYPE_CHECKING:
    import av

# So many bytes after the end are too few to hold a digit: as PCM, and when compressed.
STRAY_PCM_BYTES, STRAY_BYTES = 1024, 64
JITTER_SECONDS = 0.08  # recorders stamp packets by a clock that wavers, most of all at a pause
# In silence, discontinuous transmission (DTX) sends one empty Opus packet, then none for 400 ms.
DTX_SECONDS, DTX_PACKET_BYTES = 0.45, 2


def truncated() -> AudioError:
    return AudioError("the file is truncated: it ends before its audio does", "truncated_audio")


def joined() -> AudioError:
    return AudioError("the file holds more audio than its header says, or several files joined")


def undecodable() -> AudioError:
    return AudioError("decoding failed: the file is damaged, truncated, or several files joined")


def check_extent(data: bytes, read: Callable[[bytes], Extent], *, pcm: bool) -> Extent:
    """The file's stated extent, if it ends there or only tags and padding follow."""
    try:
        extent = read(data)
    except struct.error, IndexError:
        raise truncated() from None
    if extent.end > len(data):
        raise truncated()
    if not extent.intact:
        raise AudioError("the audio is damaged: a page is missing, out of order or corrupt")
    rest = data[extent.end :]
    if rest and len(untagged(rest).strip(b"\0")) > (STRAY_PCM_BYTES if pcm else STRAY_BYTES):
        raise joined()
    return extent


def check_tracks(count: int) -> None:
    if count != 1:
        raise AudioError(f"the file holds {count or 'no'} audio tracks; send one")


def check_last_packet(
    data: bytes, file: av.container.InputContainer, last: av.Packet, decoded: int
) -> None:
    """MP3, AAC and FLAC are runs of frames, so only the last one shows how the file ends."""
    stream = file.streams.audio[0]
    decoder = stream.codec_context
    # The MP3 decoder takes a part of a frame for a whole one, but its parser waits for the rest.
    if decoder.name.startswith("mp3") and not decoder.parse(bytes(last)):
        raise truncated()
    if file.format.name == "aac" and untagged(data[(last.pos or 0) + last.size :]):
        raise truncated()
    if file.format.name == "flac":
        import av

        if decoded < (stream.duration or 0):
            raise truncated()
        # Whatever follows a FLAC is counted into its last packet, which then has bytes to spare.
        with suppress(av.FFmpegError):
            decoder.flush_buffers()
            shortened = bytes(last).rstrip(b"\0")[:-STRAY_BYTES]
            if shortened and decoder.decode(av.Packet(shortened)):
                raise joined()


def check_start(seconds: float, chunked: bool) -> None:
    """`seconds` is the earliest time in any track, since the sound may begin after the pictures."""
    if chunked and seconds > JITTER_SECONDS:
        raise AudioError("the first chunks of the recording are missing")


def silence_between(
    before: av.Packet, frames: list[av.AudioFrame], after: av.Packet, chunked: bool
) -> float:
    """The seconds of silence that a recorder left out between two packets. Any other gap is a loss.

    `frames` are those decoded from `before`. They are counted because Chrome understates the
    duration of each MP4 fragment's last packet.
    """
    tick = float(after.time_base or 0)
    heard = sum(frame.samples / frame.sample_rate for frame in frames)
    gap = ((after.pts or 0) - (before.pts or 0)) * tick - max(heard, (before.duration or 0) * tick)
    if abs(gap) <= JITTER_SECONDS:
        return 0
    # A file that states its total size has lost nothing since it was written.
    if 0 < gap <= DTX_SECONDS and (before.size <= DTX_PACKET_BYTES or not chunked):
        return gap
    raise AudioError("a chunk of the recording is missing or out of order")
