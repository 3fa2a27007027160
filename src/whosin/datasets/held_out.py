"""The training people whom no network sees, kept for choosing runs and fitting thresholds."""

import re
from pathlib import Path

# One in ten of CelebA's people and of FIW's families.
_HELD_OUT = re.compile(r"celeba/people/\d*0|fiw/train/F\d*0/MID\d+")


def is_held_out(person_folder: str) -> bool:
    """`person_folder` is relative to the data root."""
    return _HELD_OUT.fullmatch(person_folder) is not None


def photos(root: Path) -> dict[Path, str]:
    """Return each held-out photo under the data root, with its person's folder."""
    folders = sorted([*root.glob("celeba/people/*"), *root.glob("fiw/train/*/*")])
    people = {folder: folder.relative_to(root).as_posix() for folder in folders}
    return {
        photo: person
        for folder, person in people.items()
        if is_held_out(person)
        for photo in sorted(folder.glob("*.jpg"))
    }
