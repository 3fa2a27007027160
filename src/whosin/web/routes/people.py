"""Who is in the library."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from whosin.store.overview import Shelf
from whosin.types import Card, Meeting, Person, Question
from whosin.web.desk import AtDesk, answer

router = APIRouter(tags=["people"])

Who = Annotated[list[str] | None, Query(description="Names or ids.")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]


@router.get("/people", response_model=list[Person])
def people(desk: AtDesk, who: Who = None) -> Response:
    """Everyone with all their appearances, as `whosin people --json` lists them."""
    return answer(desk.slow.people(*who or ()))


@router.get("/people/{person}", response_model=Person)
def person(desk: AtDesk, person: int) -> Response:
    return answer(desk.quick.person(person))


@router.get("/cards", response_model=list[Card])
def cards(
    desk: AtDesk, shelf: Shelf = "regular", offset: Offset = 0, limit: Limit = 100
) -> Response:
    """A page of people at a glance, the most seen first."""
    return answer(desk.quick.cards(shelf, offset, limit))


@router.get("/names", response_model=dict[int, str])
def names(desk: AtDesk) -> Response:
    return answer(desk.quick.names())


@router.get("/together", response_model=list[Meeting])
def together(desk: AtDesk, who: Who = None) -> Response:
    return answer(desk.slow.together(*who or ()))


@router.get("/questions", response_model=list[Question])
def questions(desk: AtDesk, count: Limit = 20) -> Response:
    """What is most worth deciding next."""
    return answer(desk.slow.questions(count))
