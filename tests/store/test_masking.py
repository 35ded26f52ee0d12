import json

import pytest

from helm.store.masking import MASK, mask
from helm.sweep.importing import import_paths
from helm.sweep.intake import LONGEST_TRAFFIC

BODY = "Zq7Xw2Kv9Jm4Tn8Rb3Yc6Hd1Lf5Gs0Pa" + "Ue2Wi7Ok4Ax"
PREFIXES = [
    "sk-ant-api03-",
    "sk-proj-",
    "sk-",
    "sk_live_",
    "whsec_",
    "gsk_",
    "xai-",
    "pplx-",
    "r8_",
    "ghp_",
    "github_pat_",
]
PREFIXES += [
    "glpat-",
    "hf_",
    "npm_",
    "pypi-AgE",
    "lin_api_",
    "ntn_",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "xoxb-",
    "xapp-1-",
    "helm_",
]
HEX, WORD = "9f8e7d6c" * 4, "tr0ub4" + "dor&3"
PEM = "-----{} RSA PRIVATE" + " KEY-----"
KEYS = [
    *(prefix + BODY for prefix in PREFIXES),
    *(
        "AKIA" + BODY[:16].upper(),
        "dop_v1_" + HEX * 2,
        "shpat_" + HEX,
        f"SG.{BODY[:22]}.{BODY}",
        "123456789:" + "AA" + BODY,
    ),
    *(
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        "AGE-SECRET-" + "KEY-1" + BODY.upper() * 2,
        f"{PEM.format('BEGIN')}\n{BODY}\n{PEM.format('END')}",
    ),
]
SETTINGS = [
    "postgres://app:{}@db/app",
    "password={}",
    '{{"api_key": "{}"}}',
    "My password is {}.",
    "export DB_PASSWORD={}",
]
SETTINGS += [
    "The password for the router is {}",
    "password    =  {}",
    "**Password:** {}",
    "login --password {} --quiet",
]
CASES = [
    *(("Use {} now.", key) for key in KEYS),
    *((setting, WORD) for setting in SETTINGS),
    *(
        (setting, BODY)
        for setting in ("Authorization: Bearer {}", "Authorization: Basic {}", "hooks.slack.com/services/{}")
    ),
    ('"one\\n{}"', "ghp_" + BODY),
    ('passphrase: "{}"', "correct horse battery"),
]
ORDINARY = [
    "The password is in the drawer, and the secret is patience.",
    "token = tokens[index + 1]; api_key = os.environ['API_KEY']; password: str | None = None",
    "password = get_password(user2)",
    "max_tokens=4096, secret: ${SECRET_1}, API_KEY=<your-key>, --token $TOKEN2, --password --verbose2",
    "See https://example.com:8080/a@b and git@example.com:ada/kiln.git",
    f"commit {HEX}01234567, id 123e4567-e89b-12d3-a456-426614174000",
    "A task-management-for-everyone-2026 plan uses sk-learn; the bearer of bad news.",
]


@pytest.mark.parametrize(("setting", "secret"), CASES, ids=range(len(CASES)))
def test_a_credential_is_masked_once_and_the_words_around_it_stay(setting, secret):
    assert mask(setting.format(secret)) == (setting.format(MASK), 1)
    assert mask(setting.format(MASK)) == (setting.format(MASK), 0)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert mask(text) == (text, 0)


@pytest.mark.parametrize(
    "piece", ["sk-", "://a:", "token ", "token=(", "password for ", "1", "A_", " ", "-----BEGIN ", "SG."]
)
def test_a_long_run_of_near_misses_is_got_through(piece):
    """A pattern that took quadratic time would hang here."""
    text = "key pass :aa - :// " + piece * (300_000 // len(piece))
    assert mask(f"{text}\n ghp_{BODY}") == (f"{text}\n {MASK}", 1)


def test_imported_credentials_reach_no_file_even_from_parked_or_abridged_records(store, tmp_path, caplog):
    key = "ghp_" + BODY
    records = [{"role": "user", "content": setting.format(secret)} for setting, secret in CASES]
    records += [
        {"role": "assistant", "name": key, "id": key, "tool_calls": [{"name": "run", "input": {"env": f"a\n{key}"}}]},
        {"role": "tool", "content": f"{' ' * (LONGEST_TRAFFIC // 2 - 20)}{key}{' x' * LONGEST_TRAFFIC}"},
        {"role": key, "content": key},
    ]
    (path := tmp_path / "chat.jsonl").write_text(
        "".join(f"{json.dumps(record)}\n" for record in records) + f"{{{key}\n"
    )
    tally, _ = import_paths(store, [path])
    kept = b"".join(file.read_bytes() for file in store.home.root.rglob("*") if file.is_file())
    kept = (kept + f"{tally}{caplog.text}".encode()).lower()
    assert (tally.masked >= len(CASES), tally.skipped, b"[masked" in kept) == (True, 2, True)
    assert [part for part in (BODY[:12], HEX, WORD[:6], "horse") if part.lower().encode() in kept] == []
