"""Asking a seat. Privacy, the cap, retries, empty replies, long prompts and validation are handled here and nowhere else."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from helm.errors import HelmError
from helm.home.settings import Settings
from helm.projects.policy import must_stay_local
from helm.seats.catalogue import chat_model_path
from helm.seats.engines.choices import LOCAL, PROVIDERS, Choice, choice_for
from helm.seats.engines.protocol import Ask, Empty, Engine, Line, Listener, Rejected, Said, TooLong, Unavailable
from helm.seats.spending import CallEnded, CallMade, close_call, open_call
from helm.store.ledger import Store
from helm.store.masking import mask_payload

T = TypeVar("T")

ATTEMPTS = 4
FIRST_WAIT = 0.5  # seconds, and then twice as long each time
LONGEST_WAIT = 30  # a longer Retry-After is passed to the caller, which can wait without holding a process
UNKNOWN_PRICE = (
    15e-6,
    75e-6,
)  # dollars a token, in and out: dear, so that the cap holds for a model with no known price


BRIEF_TEXT, BRIEF_LIST = 280, 3  # characters and items, in a brief reply of the local model's


class Garbled(Unavailable):
    """It replied, but not with what was asked for."""


class Seat:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        name: str,
        project: str | None = None,
        choice: Choice | None = None,
        attempts: int = ATTEMPTS,
        order: str | None = None,
    ) -> None:
        self.name, self._order = name, order
        self._store, self._settings, self._project, self._attempts = store, settings, project, attempts
        self._choice = choice or choice_for(settings, name)

    def engine_for(self, sent: Sequence[str]) -> Choice:
        """What must stay on this computer goes to the local model instead."""
        barred = self._choice.hosted and must_stay_local(self._store, self._project, list(sent))
        return LOCAL if barred else self._choice

    def consult(self, ask: Ask, sent: Sequence[str], listener: Listener | None = None) -> Line:
        """A reply with text or tool uses in it. `sent` names every event whose words the lines hold."""
        heard = False

        def listen(piece: str) -> bool:
            nonlocal heard
            heard |= listener is not None
            return listener is None or listener(piece)

        for attempt in range(1, self._attempts + 1):
            choice = self.engine_for(sent)
            try:
                said = self._call(choice, ask, sent, listen)
                # What was cut short may have been on its way to using a tool, so it is no answer.
                if _has_content(said) and not (said.cut_short and ask.tools):
                    marked = said.cut_short and not ask.schema
                    return (
                        replace(said.line, text=f"{said.line.text} [cut off at the length limit]")
                        if marked
                        else said.line
                    )
                failure: HelmError = Empty("its reply was empty or cut short")
                if said.cut_short:  # often by reasoning, which the limit includes
                    ask = replace(ask, max_tokens=2 * ask.max_tokens)
            except TooLong as error:
                failure, ask = error, _shortened(ask)
            except Unavailable as error:
                failure = error
                if heard or (error.retry_after or 0) > LONGEST_WAIT or attempt == self._attempts:
                    break  # what a listener has shown cannot be taken back
                time.sleep(error.retry_after or FIRST_WAIT * 2 ** (attempt - 1))
            except Rejected as error:
                failure = error
                break
        failure.args = (f"The {self.name} seat ({choice}) failed: {failure}.",)
        raise failure

    def consult_for(self, kind: type[T], ask: Ask, sent: Sequence[str], brief: bool = False) -> T:
        """A reply that parses into a type, or an error: never a default.

        With `brief`, the local model's grammar has only the required fields, and ends each before it can ramble.
        """
        schema, wanted = _inlined(msgspec.json.schema(kind)), f"{ask.lines[-1].text}\n\n{wanting(kind)}"
        if brief and self.engine_for(sent) == LOCAL:
            schema, wanted = {**_briefer(schema), "maxLength": BRIEF_TEXT}, ask.lines[-1].text
        ask = replace(ask, lines=(*ask.lines[:-1], replace(ask.lines[-1], text=wanted)), schema=schema)
        for _ in range(min(self._attempts, 3)):
            line = self.consult(ask, sent)
            try:
                return parsed(kind, line.text)
            except msgspec.DecodeError as error:
                ask = replace(
                    ask,
                    lines=(*ask.lines, line, Line("user", f"That is not valid: {error}. Reply with the JSON alone.")),
                )
        raise Garbled(f"The {self.name} seat ({self.engine_for(sent)}) gave no valid reply.")

    def _call(self, choice: Choice, ask: Ask, sent: Sequence[str], listener: Listener) -> Said:
        engine, ask = self._engine(choice), mask_payload(ask, self._store.secrets())[0]
        size = 1000 + len(msgspec.json.encode(ask)) // 2  # more than any real text has, with what a provider adds
        most = _price(choice, size, ask.max_tokens)
        made = CallMade(self.name, str(choice), tuple(dict.fromkeys(sent)), most, self._order)
        with self._store.write() as tx:
            call = open_call(tx, made, self._project, self._settings.spending.daily_cap)
        try:
            said = engine.complete(ask, listener)
        except HelmError as error:
            billed = isinstance(error, Unavailable) and error.billed
            with self._store.write() as tx:
                close_call(tx, call, CallEnded(cost=made.reserved * billed, failure=str(error)))
            raise
        cost = _price(choice, said.tokens_in, said.tokens_out) if said.tokens_in and said.tokens_out else made.reserved
        with self._store.write() as tx:
            close_call(
                tx, call, CallEnded(said.tokens_in, said.tokens_out, cost, None if _has_content(said) else "empty")
            )
        return said

    def _engine(self, choice: Choice) -> Engine:
        if choice == LOCAL:
            from helm.seats.engines.own import OwnModel

            return OwnModel(self._store.home, chat_model_path(self._settings.models.chat))
        key = choice.key(self._store.home)
        if key is None and PROVIDERS[choice.provider].variable:
            raise Rejected(f"it has no key; run `helm seats set {self.name} {choice} --key`")
        if choice.provider == "ollama":
            from helm.seats.engines.ollama import Ollama

            return Ollama(choice, key)
        from helm.seats.engines.remote import Remote

        return Remote(choice, key)


def wanting(kind: type) -> str:
    schema = json.dumps(_inlined(msgspec.json.schema(kind)))
    return f"Reply with one JSON object and nothing else, to this schema: {schema}"


def parsed(kind: type[T], text: str) -> T:
    return msgspec.json.decode(re.sub(r"\A\s*```\w*|```\s*\Z", "", text), type=kind)


def _briefer(schema: dict[str, Any]) -> dict[str, Any]:
    schema = dict(schema)
    if "$defs" in schema:
        schema["$defs"] = {name: _briefer(part) for name, part in schema["$defs"].items()}
    if "properties" in schema:
        schema["properties"] = {name: _briefer(schema["properties"][name]) for name in schema["required"]}
    if "items" in schema:
        most = max(min(schema.get("maxItems", BRIEF_LIST), BRIEF_LIST), schema.get("minItems", 0))
        schema |= {"items": _briefer(schema["items"]), "maxItems": most}
    if schema.get("type") == "string":
        schema.pop("minLength", None)
    return schema


def _has_content(said: Said) -> bool:
    return bool(said.line.text.strip() or said.line.uses)


def _price(choice: Choice, tokens_in: int, tokens_out: int) -> float:
    if not choice.metered:
        return 0
    from genai_prices import Usage, calc_price

    try:
        provider = None if choice.provider == "compatible" else choice.provider
        return float(
            calc_price(
                Usage(input_tokens=tokens_in, output_tokens=tokens_out), choice.model, provider_id=provider
            ).total_price
        )
    except LookupError:
        return tokens_in * UNKNOWN_PRICE[0] + tokens_out * UNKNOWN_PRICE[1]


def _shortened(ask: Ask) -> Ask:
    """Tools' results lose their middles, visibly. What the operator asked is never cut."""

    def cut(line: Line) -> Line:
        keep = len(line.text) // 6
        return replace(line, text=f"{line.text[:keep]}\n[… cut to fit …]\n{line.text[-keep:]}") if keep > 50 else line

    return replace(ask, lines=tuple(cut(line) if line.role == "tool" else line for line in ask.lines))


def _inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """Providers want the object itself at the top, not a reference to it."""
    definitions = schema.get("$defs", {})
    top = definitions.pop(schema["$ref"].rpartition("/")[2]) if "$ref" in schema else schema
    return {**top, **({"$defs": definitions} if definitions else {})}
