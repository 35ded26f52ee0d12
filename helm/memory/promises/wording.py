"""The grammar that promises and reports share: who, and a verb with what it acts on."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from helm.memory.entities.lexicon import fold, known_as
from helm.memory.entities.names import TITLES
from helm.memory.entities.relations import is_relation_word, relations_in
from helm.memory.promises.matters import MONEY, Direction, Matter, deed_of, plain_form, terms
from helm.memory.terms import FUNCTION_WORDS

PRONOUNS = frozenset(("he", "she", "they", "him", "her", "them", "his", "their", "you", "your"))
_NOT_NAMES = "|".join(
    sorted(FUNCTION_WORDS - {"don", "will"})
    + """ok okay yes yeah yep no not oh well still finally done sent got paid need waiting told promised thanks today tomorrow yesterday
    tonight monday tuesday wednesday thursday friday saturday sunday actually apparently anyway back out up off everyone someone nobody
    everything nothing never now maybe already sorry good great""".split()  # noqa: SIM905
)
_WORD = rf"(?!(?:{_NOT_NAMES})\b)[^\W\d_][\w&-]*(?:'(?!(?:s|ll|d|ve|re|t)\b)\w+)?"
NAME = rf"(?:(?:dr|mr|mrs|ms|prof)\.? )?(?-i:(?=[A-ZÀ-ÞĀ-Ž])){_WORD}(?: (?-i:(?=[A-ZÀ-ÞĀ-Ž][^\W\dA-Z])){_WORD}){{0,2}}"
ROLE = rf"(?:my|our|the) {_WORD}(?: {NAME})?"
PERSON = rf"(?:(?:he|she|they|him|her|them|you)\b|{ROLE}|{NAME})"
# Where only a person can stand, a name needs no capital and a role may be two words.
ANYONE = (
    rf"(?:{NAME}'s {_WORD}(?= (?:i|we|said|says|owes|promised|is|will)\b)|{PERSON}(?: (?:from|at) (?:the )?{_WORD})??"
    rf"|(?:my|our|the) {_WORD} {_WORD}|{_WORD}|{_WORD} {_WORD}(?= (?:said|says|owes?|promised)\b)(?<!ed)(?<!ly)(?<!once)(?<!always))"
)
FILLER = r"(?:(?:just|also|still|finally|already|really|definitely|now|actually|then|apparently|kindly|duly|at last|faithfully|stupidly|even) )*"

_DETERMINER = r"(?:the|a|an|my|our|his|her|their|your|some|that|those|this|back|about|know|it)\b|[$£€\d]"
_GLUE = r"(?:back to|in touch with|up with|out to|back|to|with)"
_TO_WHOM = re.compile(rf"(?:{_GLUE} )?(?P<who>{PERSON}|{_WORD})(?![\w'-])(?: (?P<rest>.*))?$", re.IGNORECASE)
_AFTER = re.compile(rf" (?P<way>to|with|for|from) (?P<who>{PERSON}|{_WORD})(?![\w'-])", re.IGNORECASE)
_OWNER = re.compile(rf"(?:the )?(?P<who>his|her|their|your|(?:{ROLE}|{NAME}|{_WORD})(?='s ))(?:'s)? ", re.IGNORECASE)
_NAMED = re.compile(rf"(?<![\w'])(?:{NAME}|my {_WORD})", re.IGNORECASE)
_CLAUSE = re.compile(
    r"[;:] | [-–—] |,? but |,? (?:and|so) (?!i (?:said|agreed)(?: yes| ok| sure| i would| i will)?(?:[.,!]|$))"
    r"(?=(?:then )?(?:i|we|he|she|they|it's|also|never mind|still"
    rf"|need|will|paid|sent|got|told|\w+ed|{NAME} (?:said|owes|will|sent|paid|doesn't))\b)"
    r"|, (?=(?:i|we|he|she|they|still|need|will|haven't|not|thanks|so)\b)",
    re.IGNORECASE,
)
# Words that only say who somebody is, and would part them from their verb.
_DESCRIBED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"^(?:my|our|the|their|his|her) (?:[\w'-]+ ){{0,4}}[\w'-]+, ({NAME}),(?= (?!i\b|we\b|and\b))",
        rf"^(?:their|his|her) {_WORD} ({NAME})",
        rf"({NAME}), (?:who|my|our|the|from) [^,]{{1,60}},(?= (?:that|i'd|i'll|said|says|promised|has|is|will|owes)\b)",
    )
]
# "Sam rang and promised to send it": the second verb is Sam's too.
_SAME_SUBJECT = re.compile(
    rf"^(?P<who>{PERSON}|{_WORD}) (?-i:is|was|came|rang|wrote|[a-z]+ed)\b(?:(?!\b(?:i|we)\b)[^,;])*?(?P<joint>,? and|,) "
    r"(?=(?P<theirs>(?:says|said|reckons|swears|promised) (?:he|she|they)\b|(?:promised|offered|agreed) (?:to \w+ )?(?:me|us)\b)"
    r"|(?:promised|offered|agreed) to\b)",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:(?:ok|okay|oh|so|and|also|well|yes|yeah|yep|sure|right|btw|fyi|actually"
    r"|anyway|then|incidentally|by the way|plus|ugh|lol|hey|ps|nb|reminder|apparently|i nearly forgot|before i forget"
    r"|(?:don't|do not) (?:let me )?forget(?: that|(?= i ))|good news"
    r"|great|sorry|thanks|remember(?: that)?|note that|remind me that|no need(?=,))\b[,!.]? |[-*•] )+",
    re.IGNORECASE,
)
# As typed on a phone. "Id" and "ill" are words too, so they need a subject's place.
_SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), spelling)
    for pattern, spelling in (
        (r"\b(he|she)(s|d)\b(?<!the shed)(?<!a shed)(?<!my shed)(?= \w)", r"\1'\2"),
        (r"\b(they)(re|ll|d|ve)\b", r"\1'\2"),
        (r"\b(i)(m|ve)\b", r"\1'\2"),
        (r"\b(do|does|did|has|have|is|wo)nt\b", r"\1n't"),
        (r"\b((?:said|says) s?he)ll\b", r"\1'll"),
        (r"\bgonna\b", "going to"),
        (r"\bs'?posed\b", "supposed"),
        (r"\b(i|we) shall\b", r"\1 will"),
    )
]
# What follows the deed and is no part of it.
_AFTERTHOUGHT = re.compile(
    r",? (?:which|as promised|like i said|lol|haha|btw|apparently|though|when|once|as soon as|because|cos)\b.*|, (?:who|as|told|said|so)\b.*",
    re.IGNORECASE,
)
_MACHINES = frozenset(
    """script server build app system job test code function service api bot agent program pipeline worker client cron
    ci backend frontend browser handler endpoint query model page site form tool command update train bus weather""".split()  # noqa: SIM905
)
_ERRAND = re.compile(
    r"^(?:pop|come|go|nip|swing|stop|call)(?: (?:round|over|by|in|back|out))? (?:and|to) (?=\w+ )", re.I
)
_HANDS_BACK = re.compile(
    r"(?:t(?:ake|ook|aken)|pop\w*|run|ran|put) (?:(?!before|after|when).)*\b(?:back|round|over|in the post)\b", re.I
)


def frame(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def respelt(sentence: str) -> str:
    sentence = " ".join(sentence.replace("’", "'").replace("**", "").split())
    for pattern, spelling in _SPELLINGS:
        sentence = pattern.sub(spelling, sentence)
    return sentence


def clauses(sentence: str) -> Iterator[str]:
    for clause in _CLAUSE.split(_with_plain_subjects(respelt(sentence))):
        opening = _OPENING.match(clause)
        if bare := clause[opening.end() if opening else 0 :].strip(" .!,"):
            yield bare


def _with_plain_subjects(sentence: str) -> str:
    for pattern in _DESCRIBED:
        sentence = pattern.sub(r"\1", sentence)
    same = _SAME_SUBJECT.match(sentence)
    if same and (same["theirs"] or ("and" in same["joint"] and (is_someone(same["who"]) or " " in same["who"]))):
        return f"{sentence[: same.start('joint')]}; {same['who']} {sentence[same.end() :]}"
    return sentence


def is_name(words: str) -> bool:
    return words[0].isupper() or words.lower() in PRONOUNS


def is_someone(words: str) -> bool:
    """Plainly a person, and not a program or a parcel."""
    first = fold(words.split()[0]).rstrip(".")
    related = any(relation.listed for relation in relations_in(words if " " in words else f"my {words}"))
    return related or first in TITLES or known_as(first) == "person"


def is_machine(words: str) -> bool:
    return words.lower().split()[-1].removesuffix("s") in _MACHINES


def with_it_named(matter: Matter, lead_in: str) -> Matter:
    """ "Lent Gary my drill, he's bringing it back": the last thing before it in the sentence."""
    things = re.findall(rf"(?<!for )\b(?:the|my|our|his|her|an?) {_WORD}(?: {_WORD}){{0,2}}", lead_in, re.IGNORECASE)
    things = [thing for thing in things if not is_someone(thing) and thing.lower() != (matter.who or "").lower()]
    if not things or terms(matter.thing) or not re.search(r"\b(?:it|them)\b", matter.thing):
        return matter
    what, thing = (re.sub(r"\b(?:it|them)\b", things[-1], words, count=1) for words in (matter.what, matter.thing))
    return replace(matter, what=what, thing=thing)


def action(direction: Direction | None, words: str, who: str | None = None) -> Matter:
    """From the verb on: "send Marta the deck", "got the deck to her", "pay me back"."""
    words = re.sub(rf"^{FILLER}(?:(?:try|make sure|remember) to )?", "", words.strip(" ,"), flags=re.IGNORECASE)
    words = _ERRAND.sub("", _AFTERTHOUGHT.sub("", words))
    words = re.sub(r"^(?:be )?(\w*[aeiouy]\w*ing)\b", lambda going: plain_form(going[1]), words)
    verb, _, rest = words.partition(" ")
    lets_have = verb.lower() == "let" and re.search(r" have\b", rest)
    deed = "send" if lets_have or _HANDS_BACK.match(words) else deed_of(verb)
    rest = rest.replace(" have", "", 1) if lets_have else rest
    if re.match(
        r"(?:get|getting|got|come|came) (?:back to|in touch)|follow\w* up|reach\w* out|wr[io]te (?:back|to)",
        words,
        re.IGNORECASE,
    ):
        deed = "contact"
    if verb.lower() == "get" and re.match(r"[a-z]{2,}ed\b", rest):  # "get married" hands nothing over
        return Matter(direction, None, words, deed_of(rest.split()[0]))
    if verb.lower() == "have":  # "I'll have it with you by Friday"
        deed = "send" if re.search(r"\b(?:to|with|for) ", rest) else "finish"
    if who is None:
        who, rest = _recipient(deed, rest)
    else:
        rest = re.sub(
            rf"^(?:{_GLUE} )?(?:me|us|him|them|you|her(?= (?:{_DETERMINER})|$))\b", "", rest, flags=re.IGNORECASE
        )
    if (
        deed == "send"
        and verb.lower().startswith(("email", "e-mail"))
        and who
        and re.match(r"\s*(?:$|about|back)", rest)
    ):
        deed = "contact"
    if verb.lower().startswith("refund"):  # it will be reported as "the refund"
        rest = f"refund {rest.strip()}"
    return Matter(direction, who, words, deed, rest.strip())


def thing_owed(direction: Direction | None, thing: str, who: str | None = None) -> Matter:
    """With no verb, the thing says what would settle it."""
    thing = _AFTERTHOUGHT.sub("", thing)
    if owner := _OWNER.match(thing):
        who = who or owner["who"]
    elif who is None and (after := _AFTER.search(thing)) and (after["way"] == "from" or is_name(after["who"])):
        who, thing = after["who"], thing[: after.start()] + thing[after.end() :]
    if reply := re.match(
        r"(?:an? |the )?(?:phone )?(?:call|reply|answer|response|email|text|update)\b", thing, re.IGNORECASE
    ):
        return Matter(direction, who, thing, "contact", thing[reply.end() :], noun=True)
    return Matter(direction, who, thing, "pay" if MONEY.search(thing) else None, thing, noun=True)


def people_in(text: str) -> list[str]:
    """Those whom a pronoun could mean. A capital that only opens a sentence is no name, unless a person's verb follows."""
    found = []
    for name in _NAMED.finditer(text := text.replace("’", "'")):
        words, before = name[0], text[: name.start()].rstrip()
        if not before or before[-1] in ".!?\n":
            acts = re.match(
                r"'s\b| (?:\w+ed|\w+s|said|rang|sent|wrote|lent|told|will|from|just|and|came|got|gave)\b",
                text[name.end() :],
            )
            if (
                " " in words
                and not words.lower().startswith(("my ", "dr", "mr", "ms", "prof"))
                and re.match(r"\w+ed |Lent |Gave |Told |Met |Saw |Rang |Ask |Call ", words)
            ):
                words = words.partition(" ")[2]
            elif not acts or words.endswith("ed"):
                continue
        if words.lower().startswith("my ") and not any(relations_in(words)):
            continue
        # "My old Bosch drill" names a make.
        described = re.search(r"\b(?:my|our|an?)(?: ([a-z]+))?$", before)
        if described and not is_someone(words) and not is_relation_word(described[1] or ""):
            continue
        if not (words.isupper() or re.search(r"\b(?:the|in|a)$", before, re.IGNORECASE) or re.search(r"\d", words)):
            found.append(words)
    found = found or re.findall(
        rf"\b(?:sp(?:oke|oken) (?:to|with)|called|rang|phoned|chased|emailed) (the {_WORD})", text, re.I
    )
    named = [words for words in found if not words.lower().startswith("my ")]
    return list(dict.fromkeys(named or found))


def _recipient(deed: str, rest: str) -> tuple[str | None, str]:
    first, after = _TO_WHOM.match(rest), _AFTER.search(f" {rest}")
    if first:
        who, tail = first["who"], first["rest"] or ""
        given = bool(re.match(_DETERMINER, tail, re.IGNORECASE))
        person = (
            is_name(who)
            and not who.isupper()
            and not (who.lower() in ("her", "them") and deed != "contact" and tail and not given)
        )
        if deed == "contact" or (deed in ("send", "pay") and given and not (after and tail.startswith("back to"))):
            return who, tail
        if (person and not (after and after["way"] == "to" and deed == "send") and who.lower() != "them") or (
            deed == "pay" and " " not in who and not tail and not MONEY.search(who)
        ):
            return who, tail
    if after and (is_name(after["who"]) or (after["way"] in ("to", "from") and deed in ("send", "pay"))):
        return after["who"], f" {rest}"[: after.start()] + f" {rest}"[after.end() :]
    if (owner := _OWNER.match(rest)) and (is_name(owner["who"]) or " " in owner["who"]):
        return owner["who"], rest
    return None, rest
