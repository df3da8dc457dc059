"""Labelled clips from a manifest or a folder. Needs no torch."""

import csv
import io
import json
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from warpword.model.errors import DataError
from warpword.model.language.transcript import is_number, split_words
from warpword.model.store.atomic import atomic_write

AUDIO_SUFFIXES = {
    ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm",
    ".aif", ".aiff", ".au", ".caf", ".amr", ".3gp",
}  # fmt: skip
MANIFEST_SUFFIXES = {".csv", ".tsv", ".jsonl"}
SEPARATORS = ",;\t|"
DIGIT_FILE_NAME = re.compile(r"(?P<text>\d)_(?P<speaker>[^_]+)_\d+")  # FSDD, AudioMNIST
SPLIT_LISTS = {"validation": "validation_list.txt", "test": "testing_list.txt"}
NOISE_FOLDER = "_background_noise_"
SPREADSHEET_TEXT = re.compile(r"""="(.*)"|'(\d[\d -]*)""")  # the ways to keep leading zeros
NOT_IN_A_PATH = re.compile(r"[\0\ud800-\udfff]")
DECIMAL = re.compile(r"\d+[.,]\d+(E\+?\d+)?", re.IGNORECASE)
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
LOCAL_DATE = re.compile(rf"\d+([/.])\d+\1\d+|(\d+[ -])?{MONTH}[ -]\d+", re.IGNORECASE)
MAX_MERGES_SHOWN = 10

log = logging.getLogger(__name__)

Data = str | os.PathLike[str]


@dataclass(frozen=True)
class Clip:
    path: Path
    text: str  # empty for noise
    speaker: str = ""
    split: str = ""  # "validation" or "test", where the data set says so
    weight: float = 1.0  # how many times an epoch it is heard, on average
    value: str = ""  # what the text means, where it is not just its digits: "755", "1965-09-15"
    kind: str = ""  # any name for a group of clips

    @cached_property
    def words(self) -> tuple[str, ...]:
        return split_words(self.text)


def read_clips(data: Data, columns: Sequence[str] = ("path", "text")) -> list[Clip]:
    """The clips of a manifest (CSV, TSV or JSON Lines) that has these columns, or of a folder."""
    path = Path(data)
    try:
        clips = list(_folder(path) if path.is_dir() else _manifest(path, columns))
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text; save the manifest as UTF-8") from None
    except csv.Error as error:
        raise DataError(f"{path} is not a manifest: {error}") from None
    if not clips:
        raise DataError(f"{path} holds no labelled clips")
    return _one_spelling(clips)


def write_manifest(path: Path, clips: Iterable[Clip]) -> None:
    """A CSV manifest, with paths relative to it."""
    clips = list(clips)
    columns = ["text", "speaker"]
    columns += (name for name in ("value", "kind") if any(getattr(clip, name) for clip in clips))
    rows = (
        [os.path.relpath(c.path, path.parent), *(getattr(c, n) for n in columns)] for c in clips
    )
    csv.writer(text := io.StringIO()).writerows([["path", *columns], *rows])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def read_sounds(data: Data) -> list[Clip]:
    """The recordings of a manifest or a folder, with no labels: noise, or room responses."""
    path = Path(data)
    paths = _audio_files(path) if path.is_dir() else (c.path for c in read_clips(path, ["path"]))
    return [Clip(path, "") for path in paths]


def _audio_files(root: Path) -> Iterator[Path]:
    for path in sorted(root.rglob("*")):
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
        if not hidden and path.suffix.lower() in AUDIO_SUFFIXES:
            yield path


def _printable(text: str) -> str:
    """Composed, as macOS folder names are not, and without control characters."""
    return " ".join(re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", text)).split())


def _one_spelling(clips: list[Clip]) -> list[Clip]:
    """Words and speakers that differ only in letter case take their commonest spelling."""

    def usual(names: Iterable[str]) -> dict[str, str]:
        return {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}

    texts = [_printable(clip.text) for clip in clips]
    words = usual(word for text in texts for word in re.findall(r"\w+", text))
    _warn_of_merges(texts, words)
    speakers = usual(clip.speaker for clip in clips)
    return [
        replace(
            clip,
            text=re.sub(r"\w+", lambda word: words[word[0].casefold()], text),
            speaker=speakers[clip.speaker.casefold()],
        )
        for clip, text in zip(clips, texts, strict=True)
    ]


def _warn_of_merges(texts: list[str], usual: dict[str, str]) -> None:
    """Name spellings that may be different words, such as "US" and "us".

    A capital that may only begin a sentence is not worth a warning, and a number has one meaning.
    """
    labels = set(texts)
    merges = [
        f'"{word}" is taken as "{kept}"'
        for word in sorted({word for text in labels for word in re.findall(r"\w+", text)})
        if word != (kept := usual[word.casefold()])
        and (word[1:] != kept[1:] or {word, kept} <= labels)
        and not is_number(word)
    ]
    if merges:
        more = f", and {len(merges) - MAX_MERGES_SHOWN} more" * (len(merges) > MAX_MERGES_SHOWN)
        shown = ", ".join(merges[:MAX_MERGES_SHOWN])
        log.warning("warning: letter case does not tell words apart, so %s%s", shown, more)


def _folder(root: Path) -> Iterator[Clip]:
    splits = {
        name: split
        for split, listing in SPLIT_LISTS.items()
        if (root / listing).exists()
        for name in (root / listing).read_text("utf-8-sig").splitlines()
    }
    for path in _audio_files(root):
        relative = path.relative_to(root)
        if named := DIGIT_FILE_NAME.fullmatch(path.stem):
            yield Clip(path, named["text"], named["speaker"])
        elif len(relative.parts) > 1:
            label = relative.parts[0]
            speaker = path.stem.partition("_nohash_")[0] if "_nohash_" in path.stem else ""
            split = splits.get(relative.as_posix(), "")
            yield Clip(path, "" if label == NOISE_FOLDER else label, speaker, split)
        else:
            raise DataError(f"{path} has no label: put it in a folder named after its word")


def _cell(cell: str) -> str:
    wrapped = SPREADSHEET_TEXT.fullmatch(cell := cell.strip())
    return (wrapped[1] or wrapped[2] or "") if wrapped else cell


def _check_not_reformatted(row: dict[str, str], place: str) -> None:
    """A spreadsheet rewrites what it takes for a number or a date, and the original is lost."""
    for column in ("text", "value"):
        if DECIMAL.fullmatch(row.get(column, "")):
            raise DataError(
                f"{place}: the {column} was saved as a decimal number; "
                "format the column as text, with one digit for each digit spoken"
            )
    if LOCAL_DATE.fullmatch(row.get("value", "")):
        raise DataError(
            f"{place}: the value was saved as a local date; "
            "format the column as text, and write dates as 1967-09-27 or 2027-03"
        )


def _manifest(path: Path, columns: Sequence[str]) -> Iterator[Clip]:
    lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    is_json = "".join(lines).lstrip().startswith("{")
    for number, cells in _json_rows(path, lines) if is_json else _table_rows(path, lines, columns):
        row = {column: _cell(cell) for column, cell in cells.items()}
        name, text = row.get("path", ""), " ".join(row.get("text", "").split())
        if not name or not set(columns) <= set(row):
            raise DataError(f"{path}, line {number}: each row needs a {' and a '.join(columns)}")
        if NOT_IN_A_PATH.search(name):
            raise DataError(f"{path}, line {number}: the path has a character that no file's can")
        _check_not_reformatted(row, f"{path}, line {number}")
        speaker, value, kind = (row.get(key, "") for key in ("speaker", "value", "kind"))
        yield Clip(path.parent / name.replace("\\", "/"), text, speaker, value=value, kind=kind)


def _json_rows(path: Path, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                fields = json.loads(line).items()
            except ValueError, AttributeError:
                raise DataError(f"{path}, line {number}: not a JSON object") from None
            yield number, {key.lower(): str(value) for key, value in fields if value is not None}


def _table_rows(
    path: Path, lines: list[str], columns: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Rows under the first line that names the columns, whatever separates them."""
    for above, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if set(columns) <= set(header):
                rows = csv.reader(
                    lines[above + 1 :], delimiter=separator, skipinitialspace=True, strict=True
                )
                for row in rows:
                    number = above + 1 + rows.line_num
                    if "".join(row[len(header) :]).strip():
                        raise DataError(f"{path}, line {number}: more cells than the header has")
                    if "".join(row).strip() and row != cells:
                        yield number, dict(zip(header, row, strict=False))
                return
    raise DataError(
        f"{path} has no header row with the columns {' and '.join(columns)}, and is not JSON Lines"
    )
