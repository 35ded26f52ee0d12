"""The seed as a model reads it: a character, then example exchanges, which a small model heeds far more than rules."""

import re

from helm.errors import HelmError
from helm.home.paths import Home
from helm.seats.template import Turn

LONGEST_SEED = 6000

_EXAMPLE = re.compile(r"^User:(.+)\nHelm:(.+)$", re.MULTILINE)


def read_seed(home: Home, address: str) -> str:
    try:
        seed = home.seed.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise HelmError(f"{home.seed} is not UTF-8; save it as UTF-8.") from error
    if len(seed) > LONGEST_SEED:
        raise HelmError(f"{home.seed} is longer than {LONGEST_SEED:,} characters; shorten it.")
    if not address:
        seed = re.sub(r", \{address\}(?=[.,!?])", "", seed)
    return seed.replace("{address}", address or '"you"')


def seed_turns(seed: str) -> list[Turn]:
    turns = [Turn("system", _EXAMPLE.sub("", seed).strip())]
    for asked, said in _EXAMPLE.findall(seed):
        turns += Turn("user", asked.strip()), Turn("assistant", said.strip())
    return turns
