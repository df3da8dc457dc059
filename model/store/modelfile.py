"""The model file: a zip of JSON, an ONNX graph and plain arrays. Nothing in it is pickled."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from warpword.model.acoustic.architecture import Architecture
from warpword.model.audio.load import RATE_HZ
from warpword.model.decoding.calibration import Calibration
from warpword.model.dtw.graph import MOVES
from warpword.model.dtw.inventory import Inventory
from warpword.model.errors import ModelError
from warpword.model.store.atomic import atomic_write
from warpword.model.store.migrations import FORMAT_VERSION, migrated

BUNDLED = Path(__file__).with_name("digits.warpword")
UNTRAINED = "[untrained]"  # the one word of a model that has only been pre-trained
ARRAYS = ("vectors", "springs", "centre", "covariance")
MAX_UNPACKED_BYTES = 500_000_000


@dataclass(frozen=True)
class Provenance:
    """How a network was trained. Fields are empty where that is not known."""

    data: tuple[str, ...] = ()  # names of data sets, never paths or transcripts
    recipe: str = ""
    seed: int | None = None
    commit: str = ""
    examples: tuple[str, ...] = ()  # digests of the recordings that words were enrolled from


class Description(BaseModel):
    """The file's `model.json`."""

    format_version: int
    sample_rate: int
    architecture: Architecture
    inventory: Inventory
    calibration: Calibration
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class Model:
    architecture: Architecture
    inventory: Inventory
    network: bytes  # ONNX: samples and vectors to distances, features and bands
    weights: dict[str, np.ndarray]  # the same network's named weights, for further training
    vectors: np.ndarray  # (units, dimension), of unit length unless enrolled
    springs: np.ndarray  # (units, moves)
    centre: np.ndarray  # (dimension,) the mean of the features of speech, for enrolment
    covariance: np.ndarray  # (dimension, dimension)
    calibration: Calibration = field(default_factory=Calibration)
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        units, dimension = self.inventory.unit_count, self.architecture.dimension
        shapes = (units, dimension), (units, MOVES), (dimension,), (dimension, dimension)
        for name, shape in zip(ARRAYS, shapes, strict=True):
            if getattr(self, name).shape != shape or not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"its {name} are not finite numbers of the shape described")

    @property
    def knows_words(self) -> bool:
        return self.inventory.words != (UNTRAINED,)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    description = Description(
        format_version=FORMAT_VERSION,
        sample_rate=RATE_HZ,
        architecture=model.architecture,
        inventory=model.inventory,
        calibration=model.calibration,
        provenance=model.provenance,
    )
    arrays = {name: getattr(model, name) for name in ARRAYS}
    arrays |= {f"weights/{name}": array for name, array in model.weights.items()}
    members = {"model.json": description.model_dump_json().encode(), "network.onnx": model.network}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with atomic_write(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """Open a model file, by default the bundled one."""
    path = BUNDLED if path is None else path
    try:
        file = open(path, "rb")  # noqa: SIM115  (its errors differ from those of reading)
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive, path)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise ModelError(f"{path} is damaged or is not a warpword model ({problem})") from None
    except (
        zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError,
        ArithmeticError, LookupError, TypeError, ValueError, AttributeError,
    ) as error:  # fmt: skip
        raise ModelError(f"{path} is damaged or is not a warpword model ({error})") from None


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES} bytes")
    stored = json.loads(archive.read("model.json"))
    if (version := stored["format_version"]) > FORMAT_VERSION:
        raise ModelError(
            f"{path} is in format {version}, newer than this warpword reads "
            f"({FORMAT_VERSION}); upgrade warpword"
        )
    description = Description.model_validate(migrated(stored))
    if description.sample_rate != RATE_HZ:
        raise ModelError(f"{path} hears {description.sample_rate} Hz, and warpword only {RATE_HZ}")

    def array(name: str) -> np.ndarray:
        return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)

    return Model(
        architecture=description.architecture,
        inventory=description.inventory,
        calibration=description.calibration,
        provenance=description.provenance,
        network=archive.read("network.onnx"),
        **{name: array(f"{name}.npy").astype(np.float32) for name in ARRAYS},
        weights={
            name.removeprefix("weights/").removesuffix(".npy"): array(name)
            for name in archive.namelist()
            if name.startswith("weights/")
        },
    )
