"""Whatever watches input knows a key in each of its spellings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.cli.attach.filters import read_input
from moorage.protocol.keyboard import ESCAPE, plain_keys

SPELLINGS = {
    b"\x03": ["99;5u", "99;133u", "99;69:1u", "99;5:2u", "1089::99;5u", "27;5;99~"],
    b"\x04": ["1074;5u", "948;5u", "1490;5u", "1610;5u", "12615;5u", "27;5;1074~"],
    b"\r": ["13u", "13;1:1u", "13;129u", "57414u"],
    ESCAPE: ["27u", "27;129u"],
    "é".encode(): ["233u", "101;1;233u", "0;;233u"],
    b"A": ["97:65;2u", "97;65;65u", "27;2;65~"],
    b"": ["I", "O", "<0;3;4M", "M \n\r", "99;5:3u", "1;1:3A", "57442;5u"],
}
OTHER_KEYS = ["13;2u", "13;5u", "99;7u", "99;6u", "233;5u", "57399u", "55296u", "1;5A", "u"]


@pytest.mark.parametrize(
    ("spelled", "plain"),
    [(spelled, plain) for plain, spellings in SPELLINGS.items() for spelled in spellings],
)
def test_a_key_has_one_plain_spelling(spelled, plain):
    sent = b"\x1b[" + spelled.encode()
    assert plain_keys(b"a%bz" % sent) == b"a%bz" % plain
    assert plain_keys(pasted := b"\x1b[200~%b\x1b[201~" % sent) == pasted


@pytest.mark.parametrize("spelled", OTHER_KEYS)
def test_a_key_with_no_plain_spelling_stays(spelled):
    assert plain_keys(sent := b"\x1b[" + spelled.encode()) == sent


@pytest.mark.parametrize("spelled", SPELLINGS[b"\x03"])
def test_the_key_that_detaches_does_so_in_each(spelled):
    other = b"\x1b[100;133u"
    sent = b"%b\x1b[%b" % (other, spelled.encode())
    assert list(read_input(sent, detach=3)) == [other, "detach"]


NUMBERS = st.integers(0, 1 << 22) | st.sampled_from(["", 1, 2, 5, 13, 27, 99])
FIELDS = st.lists(NUMBERS, max_size=4).map(lambda numbers: ":".join(map(str, numbers)))


@given(st.lists(FIELDS, max_size=4), st.sampled_from("u~"))
def test_any_numbers_give_a_key_that_is_plain_already(fields, final):
    plain = plain_keys(f"\x1b[{';'.join(fields)}{final}".encode())
    assert plain_keys(plain) == plain
