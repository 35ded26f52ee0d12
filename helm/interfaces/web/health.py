"""health."""

from fastapi import APIRouter

from helm.interfaces.web.pages import Pages


def add(router: APIRouter, pages: Pages) -> None:
    pass
