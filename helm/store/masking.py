"""Credentials are replaced by a marker before anything stores, embeds or logs them."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import msgspec
from msgspec import Struct

T = TypeVar("T")

MASK = "[masked credential]"
SHORTEST = 12  # characters that any of the patterns needs

_KEYS = r"""
    sk-(?:ant-|proj-|or-v1-|svcacct-|admin-)[\w-]{20,} | c?sk-(?=[\w-]{0,40}[0-9A-Z])[A-Za-z0-9_]{20,}[\w-]*
  | [sr]k_(?:live|test)_\w{16,} | whsec_[\w+/=]{24,} | gsk_\w{20,} | xai-\w{32,} | pplx-\w{32,} | r8_\w{30,}
  | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w.-]{20,} | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{30,}
  | pypi-AgE[\w-]{40,} | do[opr]_v1_[0-9a-f]{40,} | shp(?:at|ss|ca)_[0-9a-f]{32} | lin_api_\w{30,} | ntn_\w{40,}
  | (?:AKIA|ASIA)[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w.-]{30,} | GOCSPX-[\w-]{20,}
  | xox[abeprs]-[\w-]{16,} | xapp-\d-[\w-]{16,} | SG\.[\w-]{16,64}\.[\w-]{16,} | helm_[\w-]{43}(?![\w-])
  | eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,} | AGE-SECRET-KEY-1[0-9A-Z]{50,}
"""
# Where an escaped line break comes first, as in JSON, the key does not start at a word boundary.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_NAME = r"(?:password|passwd|passphrase|secret|token|(?:api|secret|access|private|account)[_ -]?key)"
_ASSIGNED = r"""\\?["']?(?:\*\*)?[ \t]{0,20}[:=](?:\*\* )?[ \t]{0,20}\\?["'`]?"""
# A value is taken for a credential when it mixes letters with digits or signs, and is not code or a placeholder.
_VALUE = r"""(?![$<{\[(*%&/.~=])(?=[^\s"'`,;]{0,200}[0-9!@#$%^&*+])(?![\w.]{1,80}[(\[])[^\s"'`,;\\]{5,}[^\s"'`,;\\.)]"""

# Each pattern has cues, one of which is in every text that it matches. Looking for those first is far quicker.
_PATTERNS = [
    (("private key",), r"(?P<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[\w\s+/=:,\\.]|-(?!----))*"
     r"(?:-----END [A-Z ]{0,40}-----)?)"),
    (("_", "-", "akia", "asia", "aiza", "eyj", "sg.", "ya29."), rf"(?x)(?=[scrwgxphndlAyGSe]){_START}(?P<secret>{_KEYS})"),
    ((":aa",), r"(?<![0-9])(?P<secret>\d{8,10}:AA[\w-]{30,})"),
    (("://",), r"://[^\s/:@]{0,100}:(?![$<{*\[])(?P<secret>[^\s/]{1,200})@[\w\[]"),
    (("/services/", "/webhooks/"), r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    (("bearer ",), r"(?i:bearer) (?=[\w.~+/-]{0,60}\d)(?P<secret>[\w.~+/=-]{16,})"),
    (("basic ",), r"(?i:authorization\W{1,4}basic) (?P<secret>[A-Za-z0-9+/=]{8,})"),
    (("pass", "secret", "token", "key"), rf"(?i){_NAME}{_ASSIGNED}(?P<secret>{_VALUE})"),
    (("pass", "secret", "token", "key"), rf"""(?i)\b{_NAME}(?: (?:for|to|on) [\w .'@-]{{1,40}}?)? is:? (?:now )?["'`]?(?P<secret>{_VALUE})"""),
    (("pass", "secret", "token", "key"), r"""[A-Z_](?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)=["']?(?![$<{\[])(?P<secret>[^\s"'\\]{6,})"""),
    (("--",), rf"""(?i)--{_NAME} ["']?(?!-)(?P<secret>{_VALUE})"""),
    (("pass",), r"""(?i)pass(?:word|phrase)["']?(?: ?[:=] ?| is )["'](?![$<{\[])(?P<secret>[^"'\n]{4,100})["']"""),
]  # fmt: skip


def mask(text: str, secrets: Sequence[str] = ()) -> tuple[str, int]:
    """The text without its credentials, and how many there were. `secrets` are known ones, of whatever shape."""
    total = 0
    for secret in secrets:
        text, total = text.replace(secret, MASK), total + text.count(secret)
    lowered = text.lower()
    for cues, pattern in _PATTERNS if len(text) >= SHORTEST else ():
        if any(map(lowered.__contains__, cues)):
            text, count = re.subn(pattern, _replace, text)
            total += count
    return text, total


def _replace(match: re.Match[str]) -> str:
    start, end = (position - match.start() for position in match.span("secret"))
    return match[0][:start] + MASK + match[0][end:]


def mask_payload(value: T, secrets: Sequence[str] = ()) -> tuple[T, int]:
    """A payload with every string in it masked, however deep."""
    if isinstance(value, str):
        return cast("tuple[T, int]", mask(value, secrets))
    if not isinstance(value, Struct | tuple | list | dict):
        return value, 0
    parts = msgspec.structs.astuple(value) if isinstance(value, Struct) else value
    masked = [mask_payload(part, secrets) for part in (parts.items() if isinstance(parts, dict) else parts)]
    if not (total := sum(count for _, count in masked)):
        return value, 0
    clean, kind = [part for part, _ in masked], cast("Callable[..., T]", type(value))
    return (kind(clean) if type(value) in (tuple, list, dict) else kind(*clean)), total
