"""The Dreamer seat's view of a pair that the local models found likely. It counts only if it quotes both truly."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from helm.dream.neighbours import Stated
from helm.dream.night import Night
from helm.dream.opposition import Opposition
from helm.errors import HelmError
from helm.home.paths import SHIPPED
from helm.prose import day
from helm.seats.engines.protocol import Ask, Line

PROMPT = SHIPPED / "seed" / "dreamer-conflict.md"
WORTH_ASKING = 0.2

_AS_CHANCES = {"both": Opposition(0, 0), "change": Opposition(1, 0), "conflict": Opposition(0, 1)}

log = logging.getLogger(__name__)


class Opinion(Struct, frozen=True):
    earlier_quote: str
    later_quote: str
    verdict: Literal["both", "change", "conflict"]


class SecondOpinion:
    def __init__(self, night: Night) -> None:
        self._night = night
        self._failed = False

    def on(self, earlier: Stated, later: Stated, local: Opposition) -> Opposition:
        sent = [earlier.event, later.event]
        if self._failed or local.either < WORTH_ASKING or not (seat := self._night.dreamer(later.project, sent)):
            return local
        shown = {
            name: {"said": day(datetime.fromtimestamp(stated.said, UTC)), "text": stated.text}
            for name, stated in (("earlier", earlier), ("later", later))
        }
        lines = Line("system", PROMPT.read_text(encoding="utf-8")), Line("user", json.dumps(shown, ensure_ascii=False))
        try:
            opinion = seat.consult_for(Opinion, Ask(lines, max_tokens=1024), sent)
        except HelmError:  # the seat has recorded it
            log.exception("the dreamer's engine failed, so the local models carry on alone")
            self._failed = True
            return local
        quotes = (opinion.earlier_quote.strip(), earlier.text), (opinion.later_quote.strip(), later.text)
        return _AS_CHANCES[opinion.verdict] if all(quote and quote in text for quote, text in quotes) else local
