"""What a training run is given, and the pack that it writes."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from whosin.errors import UsageError
from whosin.models.pack import MANIFEST, load_pack


@dataclass(frozen=True)
class Plan:
    data: Path
    labels: Path
    teacher_folder: Path | None
    run: Path
    minutes: float
    start: str | None = None
    """The pack whose weights to go on from, where the run has no checkpoint yet."""
    device: str = "cpu"
    threads: int = 1
    variant: str | None = None
    """For the detector, a published version in place of the built-in design."""
    people: Path | None = None
    """For the embedder, a folder per person in place of the public sets and the teachers."""

    @property
    def teachers(self) -> Path:
        if self.teacher_folder is None:
            raise UsageError("This network learns from teachers; give their folder as --teachers.")
        return self.teacher_folder

    def pack_folder(self) -> Path:
        """Return the run's pack, which begins as a copy of the one that it starts from."""
        folder = self.run / "pack"
        if not (folder / MANIFEST).exists():
            shutil.copytree(load_pack(self.start or "builtin").folder, folder, dirs_exist_ok=True)
        return folder
