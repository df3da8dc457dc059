"""Create, list, read, change and delete named vocabularies."""

import re
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.enrolment.enrol import Example, enroll, without_word
from warpword.model.enrolment.entries import Entries, is_trained
from warpword.model.errors import LimitError, WarpwordError
from warpword.model.store.modelfile import Model
from warpword.service.backend import Backend
from warpword.service.capacity import stop_if_abandoned
from warpword.service.http import uploads
from warpword.service.http.jobs import JobLimits
from warpword.service.http.preconditions import check_preconditions
from warpword.service.http.routes import BINARY
from warpword.service.http.schemas import Enrolling, Vocabularies, Vocabulary, documented
from warpword.service.vocabularies import NAME, Writer

MAX_TEMPLATES_PER_WORD = 10  # on average; each enrolment of a word adds one
MAX_EXAMPLE_SECONDS = 3600  # in all
TYPED_FIELD = "words"
TYPED_WORD = re.compile(r"[^,\s][^,\r\n]*")
TYPED = {"type": "string", "description": "Words or phrases to spell, with commas between."}
EXAMPLES = {"type": "object", "properties": {TYPED_FIELD: TYPED}, "additionalProperties": BINARY}
ENROLMENT_REQUEST = {
    "parameters": documented(Enrolling),
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": EXAMPLES}}},
}

Name = Annotated[str, Path(json_schema_extra={"pattern": f"^{NAME.pattern}$"})]


def _is_typed(part: uploads.Part) -> bool:
    """A file that is named "words" is still an example of that word."""
    is_text = part.content_type.lower().startswith("text/plain") or not part.content_type
    return part.name == TYPED_FIELD and is_text and not part.file_name


def _form(backend: Backend, body: bytes, content_type: str) -> tuple[list[Example], list[str]]:
    """The examples, and the typed words."""
    parts, most = uploads.parts(body, content_type), backend.settings.max_vocabulary_words
    if not content_type.lower().startswith("multipart/") or not parts:
        problem = f"send a multipart form of files named by their words, or a field {TYPED_FIELD}"
        raise WarpwordError(problem, "invalid_body")
    files = [part for part in parts if not _is_typed(part)]
    try:
        text = b",".join(part.data for part in parts if _is_typed(part)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise WarpwordError(f"the field {TYPED_FIELD} is not UTF-8 text", "invalid_body") from None
    typed = [word[0].strip() for word in islice(TYPED_WORD.finditer(text), most + 1)]
    if max(len(typed), len({part.name for part in files}.union(typed))) > most:
        raise LimitError(f"at most {most} words", "too_large")
    return _examples(backend, files), typed


def _examples(backend: Backend, parts: list[uploads.Part]) -> list[Example]:
    settings = backend.settings
    examples, seconds = [], 0.0
    for number, part in enumerate(parts, 1):
        name = f"example {number} ({part.file_name})" if part.file_name else f"example {number}"
        try:
            samples = load_audio(part.data, limits=JobLimits(**vars(settings.limits)))
        except WarpwordError as error:
            raise WarpwordError(f"{name}: {error}", error.code) from None
        if (seconds := seconds + len(samples) / RATE_HZ) > MAX_EXAMPLE_SECONDS:
            raise LimitError(f"the examples last over {MAX_EXAMPLE_SECONDS} s", "too_long")
        examples.append(Example(part.name, samples, name))
    return examples


def _recorded_templates(model: Model) -> int:
    """Only these pile up. A word's spelling gives the same few however often it is added."""
    templates = (template for word in Entries(model).words for template in word.templates)
    return sum(not is_trained(template.vectors).all() for template in templates)


def _check_growth(model: Model, backend: Backend) -> None:
    """A vocabulary that grows by many requests has the same bound as one made at once."""
    served, most = backend.recognizer.model.inventory, backend.settings.max_vocabulary_words
    if len(set(model.inventory.words) - set(served.words)) > most:
        raise LimitError(f"at most {most} words", "too_large")
    added = _recorded_templates(model) - _recorded_templates(backend.recognizer.model)
    if added > (limit := most * MAX_TEMPLATES_PER_WORD):
        problem = f"words were added to this vocabulary over {limit} times; make it anew with PUT"
        raise LimitError(problem, "too_large")


def _save(writer: Writer, model: Model, warnings: list[str], response: Response) -> Vocabulary:
    stop_if_abandoned()
    response.headers["etag"] = writer.save(model)
    return Vocabulary(name=writer.name, words=list(model.inventory.vocabulary), warnings=warnings)


def add_vocabulary_routes(router: APIRouter, backend: Backend) -> None:
    store, writable = backend.vocabularies, backend.settings.api_key is not None

    def writing(name: str, request: Request) -> AbstractContextManager[Writer]:
        """Refuses at once what can never be written. The lock is taken only on entering."""
        if not writable:
            raise WarpwordError("set WARPWORD_API_KEY to change vocabularies", "forbidden")
        store.path(name)
        return store.writing(name, partial(check_preconditions, request.headers))

    async def enrol(name: str, request: Request, response: Response, *, keep: bool) -> Vocabulary:
        lock = writing(name, request)
        mode = Enrolling.parse(request.query_params.multi_items()).mode
        if keep and mode == "replace":
            problem = "mode: replace would drop the stored words; use PUT for that"
            raise WarpwordError(problem, "invalid_request")

        def work(body: bytes) -> Vocabulary:
            examples, typed = _form(backend, body, request.headers.get("content-type", ""))
            with lock as writer:
                base = writer.current() if keep else store.base
                model, warnings = enroll(base, examples, mode, typed=typed)
                _check_growth(model, backend)
                return _save(writer, model, warnings, response)

        async with uploads.read_body(request, backend.settings, backend.capacity) as body:
            return await backend.capacity.long(work, body)

    @router.get("/v1/vocabularies")
    def list_vocabularies() -> Vocabularies:
        return Vocabularies(vocabularies=store.names(), writable=writable)

    @router.get("/v1/vocabularies/{name}")
    def read_vocabulary(name: Name, response: Response) -> Vocabulary:
        """Its words. Send the reply's ETag as If-Match to write only if nobody else has."""
        recognizer, response.headers["etag"] = store.read(name)
        return Vocabulary(name=name, words=list(recognizer.model.inventory.vocabulary))

    @router.put("/v1/vocabularies/{name}", openapi_extra=ENROLMENT_REQUEST)
    async def put_vocabulary(name: Name, request: Request, response: Response) -> Vocabulary:
        """Create or replace it, starting from the served model. Each file's field name is its word.

        The text field `words` lists words that need no recording.
        With `If-None-Match: *` a stored vocabulary is never replaced.
        """
        return await enrol(name, request, response, keep=False)

    @router.post("/v1/vocabularies/{name}/words", openapi_extra=ENROLMENT_REQUEST)
    async def add_words(name: Name, request: Request, response: Response) -> Vocabulary:
        """Add words to a stored vocabulary, and keep the rest. The form is PUT's."""
        return await enrol(name, request, response, keep=True)

    @router.delete("/v1/vocabularies/{name}/words/{word:path}")
    async def delete_word(
        name: Name, word: str, request: Request, response: Response
    ) -> Vocabulary:
        """Take one word out of a stored vocabulary, and keep the rest."""

        def work(lock: AbstractContextManager[Writer]) -> Vocabulary:
            with lock as writer:
                return _save(writer, without_word(writer.current().model, word), [], response)

        return await backend.capacity.long(work, writing(name, request))

    @router.delete("/v1/vocabularies/{name}", status_code=204)
    def delete_vocabulary(name: Name, request: Request) -> None:
        with writing(name, request) as writer:
            writer.delete()
