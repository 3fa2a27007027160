"""What the user says. Each field of a request's JSON body is an argument of the same verb."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response

from whosin.types import Appearance, Person
from whosin.web.desk import AtDesk, answer

router = APIRouter(tags=["decisions"])

Key = Annotated[int | str, Body(embed=True, description="An id or a name.")]
MaybeKey = Annotated[int | str | None, Body(embed=True, description="An id or a name.")]
Keys = Annotated[list[int | str], Body(embed=True, description="Ids or names.")]
Appearances = Annotated[list[int], Body(embed=True)]
Time = Annotated[float | str | None, Body()]
Flag = Annotated[bool, Body()]


@router.post("/name", response_model=Person)
def name(desk: AtDesk, person: Key, name: Annotated[str, Body()]) -> Response:
    return answer(desk.quick.name(person, name))


@router.post("/merge", response_model=Person)
def merge(desk: AtDesk, people: Keys, into: MaybeKey = None) -> Response:
    return answer(desk.quick.merge(*people, into=into))


@router.post("/hide", status_code=204)
def hide(desk: AtDesk, people: Keys, show: Flag = False) -> None:
    desk.quick.hide(*people, show=show)


@router.post("/born", response_model=Person)
def born(desk: AtDesk, person: Key, date: Annotated[str | None, Body()] = None) -> Response:
    return answer(desk.quick.born(person, date))


@router.post("/assign", response_model=Person)
def assign(desk: AtDesk, appearances: Appearances, to: MaybeKey = None) -> Response:
    return answer(desk.quick.assign(*appearances, to=to))


@router.post("/reject", status_code=204)
def reject(
    desk: AtDesk, appearances: Appearances, person: MaybeKey = None, not_a_face: Flag = False
) -> None:
    desk.quick.reject(*appearances, person=person, not_a_face=not_a_face)


@router.post("/split", response_model=list[Appearance])
def split(desk: AtDesk, appearances: Appearances, at: Time = None) -> Response:
    return answer(desk.quick.split(*appearances, at=at))


@router.post("/tag", response_model=Person)
def tag(
    desk: AtDesk,
    media: Annotated[int, Body()],
    person: Key,
    box: Annotated[list[float] | None, Body()] = None,
    start: Time = None,
    end: Time = None,
) -> Response:
    return answer(desk.quick.tag(media, person, box, start=start, end=end))


@router.post("/undo")
def undo(desk: AtDesk) -> dict[str, str]:
    return {"undone": desk.quick.undo()}


@router.post("/forget")
def forget(
    desk: AtDesk,
    for_good: Annotated[Literal[True], Body(description="It cannot be undone.")],
    person: MaybeKey = None,
    path: Annotated[str | None, Body(description="A scanned file or folder.")] = None,
) -> dict[str, int]:
    return {"forgotten": desk.slow.forget(person, path=path)}
