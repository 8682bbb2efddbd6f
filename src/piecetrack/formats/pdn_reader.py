"""Reading games of draughts from PDN, by the liberal grammar that its standard gives for reading."""

import re
from collections.abc import Iterator

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.text import excerpt
from piecetrack.formats.movetext_reader import CROSSES, DASHES, MovetextGame, movetext_games
from piecetrack.formats.parsed_game import FileGame, ParsedGame
from piecetrack.formats.pdn_writer import GAME_TYPES, RESULTS
from piecetrack.games.draughts import DraughtsMove, DraughtsPosition, DraughtsRules
from piecetrack.games.protocol import legal_actions

_MOVE = rf"[0-9]{{1,2}}(?:[ ]{{0,2}}[{DASHES}{CROSSES}X:][ ]{{0,2}}[0-9]{{1,2}}){{1,24}}"
# 1:1 is also a king's capture that ends where it began, so it is a result only where no move follows.
_RESULTS = rf"2[ ]?[{DASHES}:][ ]?0 | 0[ ]?[{DASHES}:][ ]?[02] | 1[ ]?[{DASHES}][ ]?1 | 1:1(?!\s*+(?!1\.)\d)"
_SCORES = {"2-0": "1-0", "0-2": "0-1", "1-1": "1/2-1/2"}


def parse_pdn(path: str, content: str) -> Iterator[FileGame]:
    """`path` names the file in a `FileError`."""
    return movetext_games(path, content, _read, results=_RESULTS, move=_MOVE)


def _read(path: str, movetext: MovetextGame) -> ParsedGame:
    words = movetext.moves()
    line, fen = movetext.setting("fen")
    game = _stated_game(path, movetext, fen) or _guess_game(fen, [word for _, word in words])
    try:
        rules = DraughtsRules(fen or None, english=game != "draughts")
    except SetupError as error:
        raise FileError(path, line, str(error)) from None
    position, moves = rules.start, []
    for line, word in words:
        action = _play(path, line, rules, position, word)
        moves.append(action.name)
        position = position.after(action)
    result = _result(game, movetext.result(), position.result())
    return ParsedGame(game, rules.fen, moves, result, movetext.roster(), words[0][0])


def _stated_game(path: str, movetext: MovetextGame, fen: str) -> str | None:
    """The game that GameType names.

    Its notation is ignored, since PlayOK says N1 and numbers the squares as for N2. So is its first
    colour, if a FEN gives the side to move.
    """
    line, stated = movetext.setting("gametype")
    if not stated:
        return None
    given = stated.replace(" ", "").upper().split(",")
    for game, full in GAME_TYPES.items():
        pairs = enumerate(zip(given, full.split(",")[:4], strict=False))
        if all(theirs == ours or (index == 1 and fen) for index, (theirs, ours) in pairs):
            return game
    cause = f"GameType {excerpt(stated)} is neither 20 (international draughts) nor 21 (English draughts)"
    raise FileError(path, line, cause)


def _guess_game(fen: str, moves: list[str]) -> str:
    """Which draughts it is, since most files have no GameType.

    The two games share no first move, but a position may fit both boards.
    """
    words = [fen, *moves] if fen else moves[:1]
    highest = max(map(int, re.findall(r"(?<![0-9HF])[0-9]{1,2}", " ".join(words))), default=50)
    if not fen:
        return "english-draughts" if highest <= 16 else "draughts"
    if highest > 32:
        return "draughts"
    # Rows differ in length, so hardly a move is legal on both boards.
    try:
        rules = DraughtsRules(fen, english=True)
        _play("", 0, rules, rules.start, moves[0])
    except (SetupError, FileError):
        return "draughts"
    return "english-draughts"


def _play(path: str, line: int, rules: DraughtsRules, position: DraughtsPosition, word: str) -> DraughtsMove:
    if word.startswith("/"):
        cause = "sets up a position, which only the FEN tag can do"
    elif not re.fullmatch(_MOVE, word):
        cause = "is not a move in numeric notation, such as 32-28 or 28x19"
    else:
        numbers = [int(number) for number in re.findall(r"\d+", word)]
        cells = dict(enumerate(rules.squares, 1))
        route = [cells.get(number, -1) for number in numbers]
        legal = [action for action in legal_actions(position) if isinstance(action, DraughtsMove)]
        fitting = [action for action in legal if action.passes_through(route)]
        if len(fitting) > 1:  # one route may hold all the stops of another, and more
            fitting = [action for action in fitting if tuple(route) in action.routes] or fitting
        if len(fitting) == 1:
            return fitting[0]
        choices = " or ".join(position.text(action, position) for action in (fitting or legal)[:4])
        if fitting:
            cause = f"could be {choices}"
        elif -1 in route:
            cause = f"names a square outside 1 to {len(cells)}"
        elif not legal:
            cause = "comes after the end of the game"
        else:
            cause = f"is not legal: a capture is due, such as {choices}" if legal[0].taken else "is not legal"
    place = f"{rules.sides[position.turn].title()}'s move {position.ply // 2 + 1}"
    raise FileError(path, line, f"{place}, {excerpt(word)}, {cause}")


def _result(game: str, score: str, reached: str) -> str:
    """The result as White's, from the one that the file states and the one that the moves reach."""
    results = {_SCORES.get(theirs, theirs): ours for ours, theirs in RESULTS[game].items()}
    result = results.get(_SCORES.get(score, score), "*")
    # Some programs put White's score first in English draughts too. A finished game shows who won.
    return reached if reached != "*" and result in ("1-0", "0-1") else result
