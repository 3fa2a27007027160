"""The user's word on whole people."""

import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date
from sqlite3 import Connection

from whosin.errors import UsageError
from whosin.formats.dates import period_of
from whosin.store import bodies, decisions, people

PersonKey = int | str
"""A person's id or name."""

_LONGEST_NAME = 200


def clean_name(name: str) -> str:
    """Give a name one spelling, whichever system typed it."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"A name needs 1 to {_LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name) or {
        *"\ufffe\uffff"
    } & {*name}:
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
    decisions.cite_whole(sql, person, {person}, people.accept_all(sql, person))
    return person


def merge(sql: Connection, keys: Sequence[PersonKey], into: PersonKey | None) -> int:
    everyone = [resolve(sql, key) for key in ([] if into is None else [into]) + list(keys)]
    if len(everyone) < 2:
        raise UsageError("A merge needs two or more people.")
    everyone = list(dict.fromkeys(everyone))
    names = {person: name for person in everyone if (name := people.name_of(sql, person))}
    if len(names) > 1 and (into is None or everyone[0] not in names):
        listed = " and ".join(map(repr, names.values()))
        raise UsageError(f"Say which of {listed} to merge into, as only one name can stay.")
    survivor = next(iter(names)) if into is None and names else everyone[0]
    misfits = _misfits(sql, [survivor, *everyone])
    for person in everyone if misfits else []:
        part = {h.sighting for h in people.holdings(sql, "person", [person]) if not h.by_body}
        if part <= misfits:
            # The merge can only be about these very faces, so it is the user's later word.
            people.assign(sql, part, person, "user")
            decisions.cite(sql, survivor, part)
            misfits -= part
    release(sql, misfits)
    for person in everyone:
        if person != survivor:
            people.merge(sql, person, survivor)
    people.rename(sql, survivor, next(iter(names.values()), None))
    decisions.cite_whole(sql, survivor, set(everyone), people.accept_all(sql, survivor))
    return survivor


def hide(sql: Connection, key: PersonKey, hidden: bool) -> int:
    person = resolve(sql, key)
    people.hide(sql, person, hidden)
    decisions.cite_whole(sql, person, {person}, people.suggestions(sql, person))
    return person


def set_born(sql: Connection, key: PersonKey, born: date | str | None) -> int:
    person = resolve(sql, key)
    people.set_born(sql, person, None if born is None else period_of(born)[0].isoformat())
    release(sql, _misfits(sql, [person]))
    people.unsettle(sql, [person])
    return person


def _misfits(sql: Connection, same: list[int]) -> set[int]:
    """Take people as one, and find the faces that were refused for them or are older than they are.

    A face that the user assigned by itself fits: a scan's date may be wrong.
    """
    refused = {sighting for person in same for sighting, _ in decisions.refusals(sql, person)}
    born = next(filter(None, (people.born(sql, person) for person in same)), "")
    doubted = refused.union(people.seen_before(sql, same, born) if born else [])
    holdings = people.holdings(sql, "sighting", doubted)
    return {held.sighting for held in holdings if held.person in same and not held.by_user}


def release(sql: Connection, sightings: Iterable[int]) -> list[int]:
    """Make each sighting a person of its own, for grouping to place anew. A body is nobody's."""
    sightings, strangers = list(sightings), []
    people.withdraw(sql, faceless := bodies.sightings_among(sql, sightings))
    for sighting in (sighting for sighting in sightings if sighting not in faceless):
        strangers.append(people.add(sql))
        people.assign(sql, [sighting], strangers[-1], "face")
    people.unsettle(sql, strangers)
    return strangers
