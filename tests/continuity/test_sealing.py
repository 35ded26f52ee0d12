import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.continuity.exchange.exporting import export
from helm.continuity.exchange.sealing import CHUNK, MARK, Unopened, sealing, unsealed
from helm.errors import BadInput

PASSPHRASE = "seven café lanterns"
START, STRIDE = len(MARK) + 32, CHUNK + 16


def sealed(*pieces):
    with sealing(file := io.BytesIO(), PASSPHRASE) as write:
        for piece in pieces:
            write(piece)
    return file.getvalue()


def opened(data, passphrase=PASSPHRASE):
    return unsealed(io.BytesIO(data), passphrase).read()


@pytest.fixture(scope="module")
def whole():
    return sealed(bytes(2 * CHUNK + 5))


@pytest.mark.parametrize("size", [0, CHUNK, 2 * CHUNK + 1])
def test_it_opens_however_the_accent_was_typed(size):
    data = random.Random(size).randbytes(size)
    assert opened(sealed(data[:7], data[7:]), "seven cafe\u0301 lanterns") == data


def test_a_cut_an_addition_or_a_swap_shows(whole):
    head, first, second, last = whole[:START], *(whole[n : n + STRIDE] for n in range(START, len(whole), STRIDE))
    for changed in (head[:-1], head, head + first, head + first + second, whole + b"\n", head + second + first + last):
        with pytest.raises(Unopened, match="cut short"):
            opened(changed)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.integers(START, START + 2 * STRIDE + 20))
def test_any_changed_byte_or_truncation_shows(whole, place):
    for changed in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
        with pytest.raises(Unopened, match="cut short or changed"):
            opened(changed)


def test_a_short_passphrase_writes_nothing(store, tmp_path):
    with pytest.raises(BadInput, match="between 8"):
        export(store, tmp_path / "out", passphrase="abc")
    assert not (tmp_path / "out").exists()


def test_a_project_travels_under_its_own_passphrase(helm, helm_at, tmp_path):
    helm("remember", "The quillwort grows by the pond.", "--project", "pond")
    (out := tmp_path / "out").mkdir()
    assert "passphrase is needed" in helm.fails("export", out, "--passphrase")
    helm("export", out, "--project", "pond", "--passphrase", input=PASSPHRASE + "\r\n")
    [file] = out.iterdir()
    assert b"quillwort" not in file.read_bytes()
    (cut := tmp_path / "cut").write_bytes(file.read_bytes()[:-1])
    with helm_at(tmp_path / "other") as other:
        assert "not its passphrase" in other("import", file, input="another one\n", check=False).stderr
        assert "cut short" in other("import", cut, input=PASSPHRASE, check=False).stderr
        assert other.json("log") == []
        other("import", file, input=PASSPHRASE)
        assert "quillwort" in other("log", "--project", "pond").stdout
