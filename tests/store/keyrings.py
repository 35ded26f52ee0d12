"""A stand-in for the system keyring, which keeps its entries in the folder that STAND_IN_KEYRING names."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend


class StandIn(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        entry = Path(os.environ["STAND_IN_KEYRING"], username)
        return entry.read_text() if entry.exists() else None

    def set_password(self, service, username, password):
        Path(os.environ["STAND_IN_KEYRING"], username).write_text(password)
