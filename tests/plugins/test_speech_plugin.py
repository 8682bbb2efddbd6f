"""Speech at a live table: whole games by ear alone, and the real espeak-ng."""

import asyncio
import os
import re
import sys
import wave
from array import array
from random import Random
from unittest.mock import Mock

import chess
import pytest
from fake_boards import wait_until
from live_table import LiveTable
from programs import need_program
from run_process import RunProcess

from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.plugins.engine.plugin import EnginePlugin
from piecetrack.plugins.speech.espeak import Espeak, SpeechFailure
from piecetrack.plugins.speech.plugin import SpeechPlugin
from piecetrack.table.speech.words import sentence
from piecetrack.terminal.console import Console

SCRIPTED_ENGINE = """#!{python}
import sys
replies = {replies!r}.split()
for line in sys.stdin:
    words = line.split()
    if words[0] == "position":
        plies = len(words) - 3
    answers = {{"uci": "id name Script\\nuciok", "isready": "readyok"}}
    if answer := "bestmove " + replies[plies // 2] if words[0] == "go" else answers.get(words[0]):
        print(answer, flush=True)
"""


class FakeVoice:
    """`begun` is every text that it started, and `said` those that it finished. `held` keeps it talking."""

    def __init__(self):
        self.begun, self.said, self.held, self.failure = [], [], False, None

    async def check(self):
        pass

    async def say(self, text):
        self.begun.append(text)
        while self.held:
            await asyncio.sleep(0.005)
        if self.failure:
            raise SpeechFailure(self.failure)
        self.said.append(text)


class SpeakingTable(LiveTable):
    def __init__(self, folder, **options):
        self.voice = FakeVoice()
        super().__init__(folder, self._make_plugin, **options)

    def _make_plugin(self, session):
        self.speech = SpeechPlugin(session, self.voice)
        self._console = Console(session, Mock(), self.speech.reply)
        return self.speech

    def type(self, line):
        self.call(self._console.execute, line)

    def wait_for_silence(self):
        wait_until(lambda: self.call(lambda: self.speech.is_silent))


class ListeningPlayer:
    """Plays White. All that it knows of the table is what the voice has said."""

    def __init__(self, table, engine):
        table.call(table.session.add_plugin, table.call(EnginePlugin, table.session, engine, lambda: False))
        self._said, self._read = table.voice.said, 0
        self._handle, self._rest, self._type, self._scan = table.handle, table.rest, table.type, table.scan
        self.board = chess.Board()

    def hear(self, pattern):
        def found():
            while self._read < len(self._said):
                self._read += 1
                if match := re.search(pattern, self._said[self._read - 1]):
                    matches.append(match)
                    return True
            self._rest(500)
            return False

        matches = []
        wait_until(found, lambda: f"{pattern}: {self._said[-8:]}")
        return matches[0]

    def play(self, choose):
        """Returns how the game was said to end."""
        self.hear("Set up the pieces")
        self._type("engine black 3")
        self._scan(chess.STARTING_FEN)
        self.hear("White to move")
        while True:
            self._move(choose(self.board))
            heard = self.hear("plays: (black .*)|game is over: (.*)")
            if heard[1]:
                self._copy(heard[1])
                self.hear("^Done")
                heard = self.hear("White to move()|game is over: (.*)")
            if heard[2]:
                return heard[2]

    def _move(self, move):
        name, board = move.uci(), self.board
        victim = name[2] + name[1] if board.is_en_passant(move) else name[2:4]
        steps = [f"-{victim}"] * board.is_capture(move) + [f"-{name[:2]} +{name[2:4]}"]
        steps += ["-h1 +f1" if name[2] == "g" else "-a1 +d1"] * board.is_castling(move)
        self._handle(" ".join(steps))
        board.push(move)
        if move.promotion:
            self._type(self.hear(rf"(\d) for {chess.piece_name(move.promotion)}")[1])
            self.hear(f"becomes a {chess.piece_name(move.promotion)}")
            if move.promotion == chess.QUEEN:  # the reply stands, and may have been said before the answer
                self._type("say")

    def _copy(self, words):
        """The hands follow the words alone. The rules only keep the player's own picture of the game."""
        ways = re.findall(r"([a-h]\d) (?:to|takes \w+ on) ([a-h]\d)", words)
        victims = re.findall(r"takes \w+ on ([a-h]\d)", words)
        self._handle(" ".join([*(f"-{cell}" for cell in victims), *(f"-{a} +{b}" for a, b in ways)]))
        becomes = re.search(r"becomes a (\w+)", words)
        promotion = chess.piece_symbol(chess.PIECE_NAMES.index(becomes[1])) if becomes else ""
        self.board.push_uci("".join(ways[0]) + promotion)


def play_by_ear(folder, engine, choose):
    with SpeakingTable(folder, standing=None) as table:
        player = ListeningPlayer(table, engine)
        outcome = player.play(choose)
        assert table.moves.split() == [move.uci() for move in player.board.move_stack]
        return outcome, player.board, table.voice.said


@pytest.mark.slow
def test_a_whole_game_against_stockfish_is_played_by_ear(tmp_path):
    rng = Random(0)

    def choose_at_random(board):
        moves = list(board.legal_moves)
        return rng.choice([move for move in moves if not move.promotion] or moves)

    outcome, board, _ = play_by_ear(tmp_path, need_program("stockfish", "stockfish"), choose_at_random)
    assert board.is_game_over(claim_draw=True)
    assert ("draw" in outcome) != board.is_checkmate()


@pytest.mark.slow
def test_castling_en_passant_and_promotions_are_played_by_ear(tmp_path):
    white = "a2a4 a4a5 a5a6 a6b7 b7a8n f2f3 h2h3 b2b4 g2g4 a8b6 h3h4 g4g5"
    black = "e7e5 g8f6 f8e7 e8g8 e5e4 c7c5 c5c4 c4b3 b3b2 b2a1r e7d6 d6g3"
    engine = tmp_path / "engine"
    engine.write_text(SCRIPTED_ENGINE.format(python=sys.executable, replies=black))
    engine.chmod(0o755)
    outcome, board, said = play_by_ear(
        tmp_path / "data", str(engine), lambda board: board.parse_uci(white.split()[board.ply() // 2])
    )
    assert board.is_checkmate() and outcome == "Script level 3 wins."
    assert sum(text.startswith("Question") for text in said) == 1, "the engine's promotion is known"
    assert not any("a1, becomes a queen" in text for text in said)


def test_stale_speech_is_broken_off_and_never_holds_up_the_record(tmp_path):
    with SpeakingTable(tmp_path) as table:
        table.wait_for_silence()
        table.voice.said.clear()
        table.voice.held = True
        table.type("show e4")
        wait_until(lambda: table.voice.begun[-1] == "Play white pawn e2 to e4.")
        table.carry("e2e4 e7e5 g1f3 b8c6")
        table.wait_for("e2e4 e7e5 g1f3 b8c6")
        table.voice.held = False
        table.wait_for_silence()
        assert table.voice.said == ["White knight g1 to f3.", "Black knight b8 to c6."]


def test_typed_lines_messages_and_a_lost_board_are_spoken(tmp_path):
    with SpeakingTable(tmp_path) as table:

        def after(action, *arguments):
            table.wait_for_silence()
            table.voice.said.clear()
            action(*arguments)
            table.catch_up()
            table.wait_for_silence()
            return " ".join(table.voice.said)

        assert after(table.type, "white Ana") == "OK."
        assert after(table.type, "move Nf6") == "'knight f6' is not a legal move for white at 1."
        assert after(table.type, "move Nf3").startswith("White knight g1 to f3. The board differs")
        assert after(table.type, "SAY Position").startswith("White king on e1. White queen on d1.")
        assert "can't be said" in after(table.type, "say cheese")
        assert after(table.call, table.session.notify, "Type `lichess claim`") == "Type lichess claim."
        assert after(table.receive, ConnectionStatus(True, "the battery is low")) == "The battery is low."
        assert after(table.receive, ConnectionStatus(True, "the board says 'v2'", is_comment=True)) == ""
        assert after(table.receive, ConnectionStatus(False, "unplugged")) == "The board is not connected."


def test_a_failing_voice_is_reported_once_and_tried_again(tmp_path):
    with SpeakingTable(tmp_path) as table:
        table.voice.failure = "no sound"
        table.carry("e2e4 e7e5")
        table.wait_for_silence()
        table.voice.failure = None
        table.carry("g1f3")
        wait_until(lambda: table.voice.said[-1] == "White knight g1 to f3.")
        assert table.messages == ["no sound"]


def put_on_path(folder, monkeypatch, script):
    program = folder / "espeak-ng"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.slow
def test_the_real_espeak_speaks_for_the_real_command(tmp_path, monkeypatch):
    real = need_program("espeak-ng", "espeak-ng")
    # The only change is that its sound goes to a file, and its phonemes to another.
    put_on_path(tmp_path, monkeypatch, f'exec {real} -w {tmp_path}/$$.wav -x "$@" >> {tmp_path}/phonemes')
    with RunProcess("virtual", tmp_path / "data", "--listen", "127.0.0.1:0", "--speak", typing=True) as run:
        run.wait_for("stand ready")
        run.type("move a4")
        wait_until(lambda: "p'O:n ,eI t'u: tU ,eI f'o@" in (tmp_path / "phonemes").read_text())
    with wave.open(str(max(tmp_path.glob("*.wav"), key=os.path.getsize))) as sound:
        assert max(array("h", sound.readframes(sound.getframerate()))) > 5000

    asyncio.run(Espeak().say(sentence("--version [[h@l'oU]]")))
    last = (tmp_path / "phonemes").read_text().splitlines()[-1]
    assert "v'3:" in last and "h@l'oU" not in last


@pytest.mark.slow
def test_a_missing_voice_or_program_is_named(tmp_path, monkeypatch):
    need_program("espeak-ng", "espeak-ng")
    with RunProcess("virtual", tmp_path, "--voice", "--nonsense") as run:
        assert run.end() != 0 and "voice does not exist" in run.lines[-1]
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SpeechFailure, match="apt install espeak-ng"):
        asyncio.run(Espeak().check())


@pytest.mark.slow
def test_no_sound_device_is_a_failure_though_espeak_exits_with_0(tmp_path, monkeypatch):
    put_on_path(tmp_path, monkeypatch, "cat > /dev/null; echo 'error: No such file or directory' >&2")
    with pytest.raises(SpeechFailure, match="can't play sound"):
        asyncio.run(Espeak().say("Hello."))


@pytest.mark.slow
def test_breaking_off_ends_the_process(tmp_path, monkeypatch):
    put_on_path(
        tmp_path, monkeypatch, f"echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 60"
    )

    async def break_off():
        speaking = asyncio.create_task(Espeak().say("Hello."))
        await asyncio.to_thread(wait_until, (tmp_path / "pid").exists)
        speaking.cancel()
        await asyncio.wait([speaking])

    asyncio.run(break_off())
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
