"""The way from a request with audio to its result, through the short or the long queue."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from starlette.requests import Request

from warpword.model.audio.load import Limits
from warpword.model.errors import WarpwordError
from warpword.model.options import Layout, Options
from warpword.model.recognizer import Recognizer, check_attempts
from warpword.service.backend import Backend
from warpword.service.capacity import stop_if_abandoned
from warpword.service.http import uploads
from warpword.service.http.schemas import Recognition
from warpword.service.http.uploads import Part

# A job past any of these goes to the long queue. The size of the body is not enough to go by:
# a few kilobytes of FLAC can hold minutes of eight channels.
SHORT_BYTES, SHORT_SECONDS = 1_000_000, 20
SHORT_SAMPLES = 2_000_000  # decoded, over all channels: 20 s of 48 kHz stereo
SHORT_LIST_VALUES = 2000
CHOICE_COST = 40  # a typed choice takes as long to compile as this many values
SHORT_EXPLAINED_SECONDS = 8  # explaining costs about three recognitions
GRANULARITY = "timestamp_granularities"  # OpenAI clients repeat it; both kinds are always sent

type Job[Reply] = Callable[[Recognizer, Sequence[np.ndarray], Options], Reply]


class NotShort(Exception):
    """The job must start again in the long queue."""


@dataclass(frozen=True)
class JobLimits(Limits):
    """The decoder checks its limits at every block, so a job can be stopped there."""

    short_seconds: float | None = None  # None in the long queue

    def check_shape(self, frames: int, rate: float, channels: int) -> None:
        super().check_shape(frames, rate, channels)
        stop_if_abandoned()
        if self.short_seconds and frames > min(self.short_seconds * rate, SHORT_SAMPLES / channels):
            raise NotShort


async def run_job[Asked: Recognition, Reply](
    backend: Backend,
    request: Request,
    schema: type[Asked],
    job: Job[Reply],
    short_seconds: float = SHORT_SECONDS,
) -> tuple[Asked, Reply]:
    """Do a job on the request's audio, off the event loop."""
    async with uploads.read_body(request, backend.settings, backend.capacity) as body:

        def work(short_seconds: float | None) -> tuple[Asked, Reply]:
            options, files = _parse(request, body, schema)
            listed = len(options.values or ()) + CHOICE_COST * len(options.choices or ())
            if short_seconds and listed > SHORT_LIST_VALUES:
                raise NotShort
            recognizer = backend.vocabularies.recognizer(options.vocabulary)
            options = options.resolved(recognizer)
            recognizer.grammar(options)
            share = short_seconds and short_seconds / len(files)
            limits = JobLimits(**vars(recognizer.limits), short_seconds=share)
            clips = [recognizer.samples(f.data, _layout(f, options), limits) for f in files]
            return options, job(recognizer, clips, options)

        if len(body) <= SHORT_BYTES:
            with suppress(NotShort):
                return await backend.capacity.short(work, short_seconds)
        return await backend.capacity.long(work, None)


def _parse[Asked: Recognition](
    request: Request, body: bytes, schema: type[Asked]
) -> tuple[Asked, list[Part]]:
    """Options come from the query and the form's fields. Each file is an attempt at one answer."""
    items, files = request.query_params.multi_items(), []
    for part in uploads.parts(body, request.headers.get("content-type", "")):
        if part.name == "file":
            files.append(part)
        elif part.file_name is None and not part.name.startswith(GRANULARITY):
            items.append((part.name, part.data.decode(errors="replace")))
    if not files:
        raise WarpwordError('the form needs a part named "file"', "invalid_body")
    check_attempts(len(files))
    return schema.parse(items), files


def _layout(file: Part, options: Recognition) -> Layout:
    """What the options leave unsaid, the file's content type may say."""
    if not (typed := file.layout()):
        return options
    given = options.model_dump(include=set(Layout.model_fields), exclude_unset=True)
    return Layout.parse((typed | given).items())
