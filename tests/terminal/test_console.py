"""Lines typed at a live table, and what the terminal shows of variations and results."""

import re

from sessions import play, run_session, start

from piecetrack.terminal.console import Console
from piecetrack.terminal.screen import ScreenTerminal
from piecetrack.terminal.terminal import Terminal, event_entries

SPANISH = "e2e4 e7e5 g1f3 b8c6 f1b5 g8f6"


class Keyboard(Terminal):
    """Types lines, and keeps the replies and the results that are announced."""

    def __init__(self, session):
        self._console, self._reply, self.results = Console(session, self), [], []
        session.add_listener(self)

    async def type(self, *lines):
        for line in lines:
            await self._console.execute(line)
        return "\n".join(self._reply)

    def on_update(self, update):
        self.results += [entry.text for entry in event_entries(update) if entry.topic == "result"]

    def reply(self, lines, *, refused=False):
        self._reply = lines

    def show_address(self, line):
        pass

    def close(self):
        pass


class ImmediateOutput:
    def submit(self, job):
        job()


def shown(session):
    view = session.update.view
    return " ".join(move.text for move in view.history.game.moves[: view.plies])


def test_a_correction_is_confirmed_only_if_it_drops_moves(tmp_path):
    async def check(session):
        keyboard = Keyboard(session)
        await play(session, SPANISH)
        assert "drops 3... Nf6" in await keyboard.type("correct 2... Nf6")
        assert "not corrected" in await keyboard.type("no")
        assert "no question" in await keyboard.type("correct 2... Nf6", "white Ana", "yes")
        await keyboard.type("correct 2... Nf6")
        await play(session, "d2d3")
        assert "changed meanwhile" in await keyboard.type("yes")
        assert await keyboard.type("correct 4. d4") == ""
        assert shown(session) == "e4 e5 Nf3 Nc6 Bb5 Nf6 d4"
        assert await keyboard.type("correct 2... Nf6", "yes") == ""
        assert shown(session).startswith("e4 e5 Nf3 Nf6 Bb5")
        assert await keyboard.type("undo") == ""
        assert shown(session) == "e4 e5 Nf3 Nc6 Bb5 Nf6 d4"

    run_session(tmp_path, check)


def test_variations_are_listed_reviewed_and_chosen(tmp_path):
    async def check(session):
        keyboard = Keyboard(session)
        await play(session, SPANISH)
        assert "no variations" in await keyboard.type("variations")
        assert await keyboard.type("back 3", "variations") == "Variation 1 (takeback): 2... Nc6 3. Bb5 Nf6"
        assert "from 1 to 1" in await keyboard.type("main 2")
        await keyboard.type("variation 1", "next")
        assert shown(session) == "e4 e5 Nf3 Nc6 Bb5"
        await keyboard.type("variation off")
        assert shown(session) == "e4 e5 Nf3"
        await keyboard.type("main 1", "resume")
        assert (shown(session), session.update.view.mode) == ("e4 e5 Nf3 Nc6 Bb5 Nf6", "play")

    run_session(tmp_path, check)


def test_a_typed_result_names_the_winner_and_finds_its_game(tmp_path):
    async def check(session):
        keyboard = Keyboard(session)
        await play(session, "e2e4")
        await keyboard.type("new")
        await start(session)
        await keyboard.type("result draw", "black Ben", "result 0-1", "open 1", "white Ana")
        assert [(each.game.result, each.tags.get("White")) for each in session.store.games()] == [
            ("1/2-1/2", "Ana"),
            ("0-1", None),
        ]
        assert keyboard.results == ["0-1, Ben wins"]

    run_session(tmp_path, check)


def test_the_screen_shows_variations_and_the_winner(tmp_path, capfd):
    async def check(session):
        await play(session, SPANISH)
        await Keyboard(session).type("correct 3... a6", "white Ana", "result 1-0")
        session.add_listener(ScreenTerminal(ImmediateOutput()))

    run_session(tmp_path, check)
    screen = re.sub(r"\x1b\[[\d;?]*\w", "", capfd.readouterr().out)
    assert "Ana v Black  Ana wins, 1-0" in screen and "Variation 1 (correction): 3... Nf6" in screen
