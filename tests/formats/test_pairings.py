"""Pairings from PGN, TRF and typed lines."""

import pytest

from piecetrack.core.errors import FileError
from piecetrack.formats.pairings_reader import parse_pairings, read_pairings, round_to_play


def player(number, name, rounds, title="", rating=0):
    return f"001 {number:4} m{title:>3} {name:33} {rating:4} NOR {0:11} {'':10}  0.0 {number:4}  {rounds}\n"


TRF = (
    "012 Winter Open\n"
    + player(1, "Ana", "   3 w 0     4 b", "wg", 2300)
    + player(2, "Bjørn", "   4 b +     3 w")
    + player(3, "Cy", "   1 b 1     2 b")
    + player(4, "Di", "   2 w -     1 w")
    + player(5, "Eve", "0000 - U  0000 - H  0000 - H")
)


def brief(pairings):
    return [(each.board, each.white, each.black, each.forfeit) for each in pairings]


def test_trf_has_its_unplayed_round_in_order_of_score():
    rounds = parse_pairings("t", TRF)
    assert list(rounds) == [1, 2] and round_to_play(rounds) == 2
    assert brief(rounds[1])[:2] == [(1, "Ana", "Cy", None), (2, "Di", "Bjørn", "0-1")]
    assert brief(rounds[2]) == [(1, "Bjørn", "Cy", None), (2, "Di", "Ana", None), (None, "Eve", "", None)]
    assert rounds[2][1].tags == {
        "Event": "Winter Open",
        "White": "Di",
        "Black": "Ana",
        "BlackTitle": "WGM",
        "BlackElo": "2300",
    }


@pytest.mark.parametrize(
    "data",
    [TRF.encode("utf-16"), TRF.replace("\n", "\r\n").encode(), TRF.replace("Bjørn ", "Bjørn").encode()],
)
def test_trf_as_other_programs_save_it(tmp_path, data):
    (tmp_path / "t").write_bytes(data)
    assert read_pairings(tmp_path / "t") == parse_pairings("t", TRF)


def test_pgn_with_moves_forfeits_and_a_bye():
    game = '[Round "{}"]\n[White "{}"]\n[Black "{}"]\n[WhiteElo "0"]\n[Result "{}"]\n\n{}\n'.format
    text = game("1.1", "Ana", "Ben", "1-0", "1. e4 {a} 1-0") + game("2.2", "Ben", "Ana", "+--", "")
    rounds = parse_pairings("t", text + game("2.1", "Cy", "Di", "*", "*") + game("2.3", "Eve", "", "*", "*"))
    assert round_to_play(rounds) == 2 and rounds[1][0].result == "1-0"
    assert brief(rounds[2]) == [(1, "Cy", "Di", None), (2, "Ben", "Ana", "1-0"), (None, "Eve", "", None)]
    assert rounds[2][0].tags == {"White": "Cy", "Black": "Di"}


def test_typed_lines():
    text = "Round 3\n1. GM Ana (2500, id 77) - Jean-Luc\nCy vs Di -/-\n5\tEd\tFay\t1-0\n6 Gus - bye\nbye: Hal"
    pairings = parse_pairings("t", text)[3]
    assert brief(pairings) == [
        (1, "Ana", "Jean-Luc", None),
        (2, "Cy", "Di", "0-0"),
        (5, "Ed", "Fay", None),
        (None, "Gus", "", None),
        (None, "Hal", "", None),
    ]
    assert [pairings[0].tags[f"White{key}"] for key in ("Title", "Elo", "FideId")] == ["GM", "2500", "77"]


@pytest.mark.parametrize(
    ("typed", "tag"),
    [("90+30", "5400+30"), ("15", "900"), ("60+0", "3600"), ("5400+30", "5400+30"), ("none", "-")],
)
def test_a_typed_time_control_means_what_it_does_in_the_flag(typed, tag):
    (pairing,) = parse_pairings("t", f"Time control: {typed}\nAna - Ben")[None]
    assert pairing.tags["TimeControl"] == tag


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no pairings"),
        ("1 Ana-Ben", "line 1.*not a pairing"),
        ("1 A - B\n1 C - D", "line 2: board 1 has another"),
        ("Time control: 180+2\nA - B", "line 1.*minutes or seconds"),
        ("Time control: rapid\nA - B", "line 1.*no time control"),
        ("0 A - B", "board 0 is outside"),
        (TRF.replace("   3 w 0", "   4 w 0"), "line 2: in round 1"),
        ('[Round "x"]\n[White "A"]\n[Black "B"]', "not a number"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(FileError, match=cause):
        parse_pairings("t", text)
