"""What the user says. Each field of a request's JSON body is an argument of the same verb."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query, Response

from whosin.api.library import Library
from whosin.types import Appearance, Person
from whosin.web.desk import AtDesk, answer

router = APIRouter(tags=["decisions"])

Key = Annotated[int | str, Body(embed=True, description="An id or a name.")]
MaybeKey = Annotated[int | str | None, Body(embed=True, description="An id or a name.")]
Keys = Annotated[list[int | str], Body(embed=True, description="Ids or names.")]
Appearances = Annotated[list[int], Body(embed=True)]
Time = Annotated[float | str | None, Body()]
Flag = Annotated[bool, Body()]


async def _library(
    desk: AtDesk,
    brief: Annotated[bool, Query(description="Answer a person without their appearances.")] = False,
) -> Library:
    return desk.brief if brief else desk.quick


Correcting = Annotated[Library, Depends(_library)]


@router.post("/name", response_model=Person)
def name(library: Correcting, person: Key, name: Annotated[str, Body()]) -> Response:
    return answer(library.name(person, name))


@router.post("/merge", response_model=Person)
def merge(library: Correcting, people: Keys, into: MaybeKey = None) -> Response:
    return answer(library.merge(*people, into=into))


@router.post("/hide", status_code=204)
def hide(library: Correcting, people: Keys, show: Flag = False) -> None:
    library.hide(*people, show=show)


@router.post("/born", response_model=Person)
def born(library: Correcting, person: Key, date: Annotated[str | None, Body()] = None) -> Response:
    return answer(library.born(person, date))


@router.post("/assign", response_model=Person)
def assign(library: Correcting, appearances: Appearances, to: MaybeKey = None) -> Response:
    return answer(library.assign(*appearances, to=to))


@router.post("/reject", status_code=204)
def reject(
    library: Correcting, appearances: Appearances, person: MaybeKey = None, not_a_face: Flag = False
) -> None:
    library.reject(*appearances, person=person, not_a_face=not_a_face)


@router.post("/split", response_model=list[Appearance])
def split(library: Correcting, appearances: Appearances, at: Time = None) -> Response:
    return answer(library.split(*appearances, at=at))


@router.post("/tag", response_model=Person)
def tag(
    library: Correcting,
    media: Annotated[int, Body()],
    person: Key,
    box: Annotated[list[float] | None, Body()] = None,
    start: Time = None,
    end: Time = None,
) -> Response:
    return answer(library.tag(media, person, box, start=start, end=end))


@router.post("/undo")
def undo(library: Correcting) -> dict[str, str]:
    return {"undone": library.undo()}


@router.post("/forget")
def forget(
    desk: AtDesk,
    for_good: Annotated[Literal[True], Body(description="It cannot be undone.")],
    person: MaybeKey = None,
    path: Annotated[str | None, Body(description="A scanned file or folder.")] = None,
) -> dict[str, int]:
    return {"forgotten": desk.slow.forget(person, path=path)}
