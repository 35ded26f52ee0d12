"""Routes."""

from fastapi import FastAPI

from helm.frontman.turn import Frontman


def add_completions(app: FastAPI, frontman: Frontman) -> None:
    pass
