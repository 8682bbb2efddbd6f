"""Files in whichever encoding an editor saved them, through each reader."""

import subprocess
import sys

import pytest
from game_files import played_games
from hypothesis import given
from hypothesis import strategies as st

from piecetrack import FileError, Setup
from piecetrack.formats.game_file import read_game_file
from piecetrack.formats.text import LineReader, decode
from piecetrack.formats.trace import Trace, open_trace

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
NAMES = [
    *((name, encoding) for name in ("Réti", "Карпов") for encoding in UNICODE),
    *(
        (name, "cp1252")
        for name in ("Hübner", "Sämisch", "François", "Zoë", "Høi", "Hélène", "Niccolò", "Muñoz")
    ),
    *((name, "cp1251") for name in ("Каспаров", "Петросян", "Ян", "ТАЛЬ", "Іванчук")),
]
PGN = '[Event "Club"]\n[White "{}"]\n[Black "Smith"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 1-0\n\n'
ROWS = "".join(f"{ms},a1,{ms % 2}\n" for ms in range(6000))
every_name = pytest.mark.parametrize(("name", "encoding"), NAMES)


class Pipe:
    """Delivers bytes in the pieces that `cuts` divide them into."""

    def __init__(self, data, cuts, file=None):
        ends = sorted({*cuts, len(data)} - {0})
        self._pieces = [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        self.fileno = file and file.fileno

    def read1(self, size):
        piece = self._pieces.pop(0) if self._pieces else b""
        if piece[size:]:
            self._pieces.insert(0, piece[size:])
        return piece[:size]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_decoding_a_whole_file(encoding):
    assert decode("Réti\r\n€\r".encode(encoding)) == "Réti\n€\n"


def test_an_empty_file():
    assert decode(b"") == ""
    assert list(LineReader("empty", Pipe(b"", []))) == []


@every_name
@pytest.mark.parametrize(
    "record", [PGN, '[White "{}"]\n\n1. 32-28 19-23 *\n', "(;FF[4]GM[1]SZ[9]PW[{}]RE[B+2.5];B[aa];W[bb])\n"]
)
def test_one_name_in_a_game_record(record, name, encoding):
    (game,) = played_games("pasted", record.format(name).encode(encoding))
    assert game.tags["White"] == name


@every_name
def test_one_name_in_a_game_file(tmp_path, name, encoding):
    path = tmp_path / "game.toml"
    path.write_text(f'size = "3x3"\n[sides.red]\nfox = {{ label = "{name}", start = "a1" }}\n', encoding)
    assert read_game_file(path).labels == (name,)


@every_name
@pytest.mark.parametrize("padding", [0, 100_000])
def test_one_name_in_a_trace(tmp_path, name, encoding, padding):
    text = f"# game: free\n# storage: slots\n# pieces: red:{name}\nms,cell,state\n{ROWS}9000,red:{name},1\n"
    (tmp_path / "trace.csv").write_bytes(text.encode(encoding) + bytes(padding))
    with open_trace(tmp_path / "trace.csv") as trace:
        assert list(trace)[-1] == (9000, f"red:{name}", "1")
        assert len(trace.warnings) == bool(padding)


@pytest.mark.parametrize(("name", "encoding"), [("Réti", "utf-8"), ("Réti", "cp1252"), ("Карпов", "cp1251")])
def test_the_first_accent_comes_late_in_a_long_file(tmp_path, name, encoding):
    text = PGN.format("Jones") * 4000 + PGN.format(name)
    assert decode(text.encode(encoding)) == text
    (tmp_path / "trace.csv").write_text(f"{ROWS}# {name} resigns\n9000,b2,1\n", encoding)
    with open_trace(tmp_path / "trace.csv") as trace:
        assert list(trace)[-1] == (9000, "b2", "1")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Radosław", "Windows-1250"),
        ("Şahin", "cp1254"),
        ("Réti", "mac-roman"),
        ("柯洁", "GBK"),
        ("Ян", "utf-16"),
    ],
)
def test_the_user_names_the_encoding(tmp_path, name, encoding):
    (game,) = played_games("pasted", PGN.format(name).encode(encoding), encoding)
    assert game.tags["White"] == name
    (tmp_path / "trace.csv").write_text(f"# game: free\n# pieces: red:{name}\n{ROWS}", encoding)
    with open_trace(tmp_path / "trace.csv", encoding=encoding) as trace:
        assert (trace.setup.pieces, len(list(trace))) == ((f"red:{name}",), 6000)


def test_a_named_encoding_overrides_a_declared_one():
    (game,) = played_games("a.sgf", "(;CA[ISO-8859-1]PB[Иван];B[aa])".encode("cp1251"), "cp1251")
    assert game.tags == {"Black": "Иван"}


@pytest.mark.parametrize(
    "encoding", ["klingon", "base64", "unicode-escape", "idna", "utf-7", "a\0b", "utf-16"]
)
def test_a_useless_encoding_is_named(tmp_path, encoding):
    (tmp_path / "trace.csv").write_text(ROWS)
    with pytest.raises(FileError, match=r"is not an encoding|needs a byte order mark"):
        open_trace(tmp_path / "trace.csv", encoding=encoding)


@pytest.mark.parametrize(
    "text",
    ["1. e4 \xb1 e5 \xbd", "1. e4 1\u2026 e5 1\u20130", "1. 32\u201328 19\u201323 2. 28\xd719 14\xd723"],
)
def test_typography_in_windows_1252(text):
    assert played_games("pasted", text.encode("cp1252")) == played_games("pasted", text)


def test_what_follows_ascii_lines_is_not_taken_for_utf_16():
    lines = ["0,a1,1", "5,a1,0", "9,a1,1", "# 679½ \u2013 520 2"]
    content = "\n".join(lines).encode("cp1252")
    assert list(LineReader("pipe", Pipe(content, [21]))) == list(enumerate(lines, 1))


def test_a_slot_in_utf_8_late_in_a_long_trace(tmp_path):
    (tmp_path / "trace.csv").write_text(f"{ROWS}9000,red:König,1\n", "utf-8")
    with open_trace(tmp_path / "trace.csv", game="free", storage="slots", pieces="red:König") as trace:
        assert list(trace)[-1] == (9000, "red:König", "1")


def test_a_draw_in_windows_1252():
    (game,) = played_games("pasted", '[Result "½-½"]\n\n1. e4 d5 2. exd5 Qxd5 ½-½\n'.encode("cp1252"))
    assert game.result == "1/2-1/2"


def test_text_is_taken_as_it_is(monkeypatch):
    monkeypatch.setitem(sys.modules, "bytesense", None)
    (game,) = played_games("pasted", '\ufeff[White "Ã©\ud800"]\r; a comment\r1. e4 *')
    assert (game.tags, game.moves, game.line) == ({"White": "Ã©?"}, ["e2e4"], 3)


@given(st.sampled_from(UNICODE), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.data())
def test_a_trace_is_the_same_when_its_bytes_are_split_anywhere(tmp_path_factory, encoding, end, late, data):
    piece = "red:Köни王🦊"
    header = ["#", "# game: free", "# storage: slots", *[f"# pieces: {piece}"] * (not late)]
    content = end.join([*header, "0,a1,1", "400,a1,0", f"900,{piece},1", "950,b2,1", ""]).encode(encoding)
    anywhere = st.lists(st.integers(0, len(content)), max_size=12)
    cuts = data.draw(anywhere | st.just(range(len(content))))
    with open(tmp_path_factory.getbasetemp() / "pipe", "wb") as file:
        trace = Trace("pipe", Pipe(content, cuts, file), {"pieces": piece if late else None})
    assert trace.setup == Setup(game="free", storage="slots", pieces=(piece,))
    assert list(trace) == [(0, "a1", "1"), (400, "a1", "0"), (900, piece, "1"), (950, "b2", "1")]
    assert trace.warnings == []


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_lines_are_the_same_when_split_at_each_byte(encoding):
    lines = ["# sensor: touch", "0,a1,1", "# Hübner", "5,a1,0"]
    content = "\r\n".join(lines).encode(encoding)
    for cut in range(len(content)):
        assert list(LineReader("pipe", Pipe(content, [cut]))) == list(enumerate(lines, 1))


@pytest.mark.slow
def test_importing_the_library_does_not_load_bytesense():
    code = "import sys, piecetrack; print('bytesense' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
