"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Request

T = TypeVar("T")


class Pager:
    """Fetch `most` rows after `skip`, and show what `cut` leaves. The one left over says that there is a next page."""

    def __init__(self, request: Request, page: Annotated[int, Query(ge=1, le=10_000)] = 1) -> None:
        self._request = request
        self.number, self.size, self.more = page, 20, False

    @property
    def skip(self) -> int:
        return (self.number - 1) * self.size

    @property
    def most(self) -> int:
        return self.size + 1

    def cut(self, rows: Sequence[T]) -> Sequence[T]:
        self.more |= len(rows) > self.size
        return rows[: self.size]

    def link(self, step: int) -> str:
        query = self._request.url.include_query_params(page=self.number + step).query
        return f"{self._request.scope['path'].lstrip('/')}?{query}"


Paged = Annotated[Pager, Depends()]
