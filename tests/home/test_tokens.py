from concurrent.futures import ThreadPoolExecutor

import pytest

from helm.errors import BadInput, HelmError
from helm.home.paths import prepare_home
from helm.home.tokens import OPERATOR, Caller, identify, issue, operator_token, revoke
from helm.store.masking import MASK, mask

AGENT = Caller("agent", "assistant", "a-project-id")


def test_the_operators_token_is_made_once_however_many_ask(home):
    with ThreadPoolExecutor(8) as pool:
        [token] = set(pool.map(operator_token, [home] * 8))
    assert identify(home, token) == OPERATOR


def test_an_issued_token_carries_its_authority_and_scope(home):
    assert identify(home, issue(home, AGENT)) == AGENT


def test_anything_but_a_token_of_this_home_is_nobody(home, tmp_path):
    token, foreign = operator_token(home), operator_token(prepare_home(tmp_path / "other"))
    assert {identify(home, wrong) for wrong in ("", token[:-1], token + "x", "tökén", foreign)} == {None}


def test_an_emptied_token_file_lets_nobody_in(home):
    home.token.write_text("\n")
    assert identify(home, "") is None


def test_tokens_are_private_and_an_issued_one_is_in_no_file(home):
    operator_token(home)
    token = issue(home, AGENT)
    files = [path for path in home.root.iterdir() if path.is_file()]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    assert not any(token in path.read_text() for path in files)


def test_revoking_ends_one_token_and_frees_its_name(home):
    old, other = issue(home, AGENT), issue(home, Caller("other", "external"))
    revoke(home, "agent")
    new = issue(home, AGENT)
    assert (identify(home, old), identify(home, new), identify(home, other).name) == (None, AGENT, "other")


@pytest.mark.parametrize("name", ["agent", "operator"])
def test_a_name_is_taken_once(home, name):
    issue(home, AGENT)
    with pytest.raises(BadInput, match="already"):
        issue(home, Caller(name, "external"))


def test_revoking_an_unknown_name_is_an_error(home):
    with pytest.raises(BadInput, match="no token named"):
        revoke(home, "nobody")


def test_tokens_issued_at_once_are_all_kept(home):
    callers = [Caller(f"agent {n}", "assistant") for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        tokens = list(pool.map(issue, [home] * 8, callers))
    assert [identify(home, token) for token in tokens] == callers


def test_a_token_pasted_into_a_conversation_is_masked(home):
    assert mask(f"Use {operator_token(home)} here.")[0] == f"Use {MASK} here."


def test_a_damaged_list_of_tokens_is_named(home):
    issue(home, AGENT)
    (home.root / "tokens.json").write_text('{"cut off')
    assert identify(home, operator_token(home)) == OPERATOR
    with pytest.raises(HelmError, match=r"tokens\.json"):
        revoke(home, "agent")
