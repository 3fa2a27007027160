"""The user's word on who people are. Each change is logged with the faces that it was about."""

import unicodedata
from collections.abc import Sequence
from sqlite3 import Connection

from whosin.errors import UsageError
from whosin.store import decisions, people

PersonKey = int | str
"""A person's id or name."""

_LONGEST_NAME = 200


def clean_name(name: str) -> str:
    """Give a name one spelling, whichever system typed it."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"A name needs 1 to {_LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UsageError(f"The name {name!a} holds a control character or a byte that is not text.")
    return name


def named(sql: Connection, name: str) -> int | None:
    wanted = clean_name(name).casefold()
    return next((p for p, known in people.names(sql).items() if known.casefold() == wanted), None)


def resolve(sql: Connection, key: PersonKey) -> int:
    """Return the current id of a person. Digits are an id, unless nobody has that id."""
    text = str(key).strip()
    person = people.current_id(sql, int(text)) if text.isdecimal() and len(text) < 20 else None
    if person is None and isinstance(key, str):
        person = named(sql, key)
    if person is None:
        raise UsageError(f"The library has no person {key!r}; `people` lists the ids and names.")
    return person


def resolve_or_add(sql: Connection, key: PersonKey) -> int:
    """A name that nobody has yet makes a new person."""
    is_name = isinstance(key, str) and not key.strip().isdecimal()
    if is_name and named(sql, str(key)) is None:
        return people.add(sql, clean_name(str(key)))
    return resolve(sql, key)


def name(sql: Connection, key: PersonKey, new_name: str) -> int:
    person, new_name = resolve(sql, key), clean_name(new_name)
    namesake = named(sql, new_name)
    if namesake not in (None, person):
        return merge(sql, [person], into=namesake)
    people.rename(sql, person, new_name)
    decisions.record(sql, "name", new_name, people.accept_all(sql, person))
    return person


def merge(sql: Connection, keys: Sequence[PersonKey], into: PersonKey | None) -> int:
    everyone = [resolve(sql, key) for key in ([] if into is None else [into]) + list(keys)]
    if len(everyone) < 2:
        raise UsageError("A merge needs two or more people.")
    everyone, names = list(dict.fromkeys(everyone)), people.names(sql)
    with_names = [person for person in everyone if person in names]
    if len(with_names) > 1 and (into is None or everyone[0] not in names):
        listed = " and ".join(repr(names[person]) for person in with_names)
        raise UsageError(f"Say which of {listed} to merge into, as only one name can stay.")
    survivor = with_names[0] if into is None and with_names else everyone[0]
    kept_name = names[with_names[0]] if with_names else None
    for person in set(everyone) - {survivor}:
        people.merge(sql, person, survivor)
    people.rename(sql, survivor, kept_name)
    decisions.record(sql, "merge", kept_name, people.accept_all(sql, survivor))
    return survivor


def enrol(sql: Connection, person_name: str, sightings_by_asset: dict[int, int]) -> int:
    """Say that these faces are the person of that name, who is new if there is none."""
    person = named(sql, person_name) or people.add(sql, clean_name(person_name))
    for asset in sightings_by_asset:
        people.withdraw_suggestions(sql, person, asset)
    people.assign(sql, sightings_by_asset.values(), person, "user")
    decisions.record(sql, "is", people.names(sql)[person], sightings_by_asset.values())
    return person
