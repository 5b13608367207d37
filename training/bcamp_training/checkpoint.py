"""The checkpoint file: tensors and plain data, so that loading it runs no code."""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bcamp import schema
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.robots import Robot
from bcamp_training import columns, migrations
from bcamp_training.columns import Columns, LearnerState
from bcamp_training.policy.guides import Tracks
from bcamp_training.settings import Settings

FORMAT = 4
SHIPPED_CHECKPOINT = Path(__file__).parent / "a1.pt"


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    learner: LearnerState
    steps: int
    score: float | None  # the best in validation so far
    commit: str
    earlier: list[dict[str, Any]]  # the `provenance` of the runs that this one was fine-tuned from
    columns: Columns  # the names of the networks' inputs
    feature_statistics: Tensor | None  # by which the critic's and the prior's features are scaled
    tracks: Tracks  # of the tracked behaviors, so that exporting needs no motion library
    obstacle_sizes: dict[str, list[float]]  # that the curriculum has reached, by kind

    def provenance(self) -> dict[str, Any]:
        settings = self.settings.model_dump(mode="json", exclude={"task": {"model_files"}})
        if self.settings.library:
            settings["library"] = self.settings.library.name
        return {"commit": self.commit, "seed": self.settings.seed, "steps": self.steps, "settings": settings}

    def learner_for(self, wanted: Columns, initial_std: float) -> LearnerState:
        """The learner's state for networks that may have more inputs or behaviors."""
        columns.check_nothing_is_lost(self.columns, wanted)
        return columns.rearranged(self.learner, self.columns, wanted, initial_std)

    def save(self, path: Path) -> None:
        plain = {
            "format": FORMAT,
            "settings": self.settings.model_dump_json(),
            "columns": self.columns._asdict(),
            "tracks": _each_column(self.tracks, torch.from_numpy),
        }
        buffer = io.BytesIO()
        torch.save(vars(self) | plain, buffer)
        write_atomically(path, buffer.getvalue())


def load(path: Path, robot: Robot | None = None) -> Checkpoint:
    """`path` is a checkpoint, the name of a robot whose checkpoint ships, or the word `shipped`.

    That word stands for the checkpoint of `robot`, or for the default robot's if it has none.
    """
    shipped = {each.stem: each for each in SHIPPED_CHECKPOINT.parent.glob("*.pt")}
    if str(path) == "shipped":
        path = shipped.get(robot.name, SHIPPED_CHECKPOINT) if robot else SHIPPED_CHECKPOINT
    elif not path.is_file():
        path = shipped.get(str(path), path)
    with path.open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():  # torch reads past a wrong checksum
                raise ValueError("checksum")
            file.seek(0)
            return _from_data(torch.load(file, map_location="cpu", weights_only=True), path)
        except UserError:
            raise
        except Exception:  # the unpickler raises nearly anything on foreign bytes
            raise UserError(f"{path}: damaged, or not a checkpoint written by `bcamp train`") from None


def _from_data(data: dict[str, Any], path: Path) -> Checkpoint:
    version = data.pop("format")
    if version > FORMAT:
        raise UserError(f"{path}: checkpoint format {version} needs a newer bcamp; upgrade it")
    data["settings"] = json.loads(data["settings"])
    migrations.migrate(data, version)
    data["columns"], data["tracks"] = Columns(**data["columns"]), _each_column(data["tracks"], Tensor.numpy)
    data["settings"] = schema.validate(Settings, data["settings"], path)
    return Checkpoint(**data)


def _each_column(tracks: Tracks, convert: Callable[[Any], Any]) -> Tracks:
    return {name: {key: convert(column) for key, column in track.items()} for name, track in tracks.items()}
