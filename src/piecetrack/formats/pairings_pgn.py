"""Reading pairings from the tags of a PGN file. Its moves are passed over."""

import re
from collections import defaultdict
from dataclasses import replace

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.movetext_reader import MovetextGame, tagged_games
from piecetrack.formats.pairings import FilePairing, Pairing, forfeit_of, plain_score, player_tags
from piecetrack.record.results import RESULTS

_KEPT = ("Event", "Site", "EventDate", "Section", "TimeControl", "WhiteTeam", "BlackTeam")


def pgn_pairings(path: str, text: str) -> list[FilePairing]:
    rounds: dict[int | None, list[tuple[FilePairing, int | None]]] = defaultdict(list)
    for game in tagged_games(path, text):
        if game.fault:
            raise game.fault
        line = min(line for line, _ in game.tags.values())
        if not game.tags.keys() >= {"white", "black"}:
            raise FileError(path, line, 'this game lacks its White or Black tag: a bye has [Black ""]')
        number, after_dot = _numbers(path, game, "round")
        pairing = _pairing(game, _numbers(path, game, "board")[0] or after_dot)
        rounds[number].append((FilePairing(line, number, pairing), after_dot))
    return [each for games in rounds.values() for each in _numbered_through(games)]


def _numbers(path: str, game: MovetextGame, tag: str) -> tuple[int | None, int | None]:
    """The numbers before and after the dot."""
    line, value = game.setting(tag)
    match = re.fullmatch(r"(\d{1,9})(?:\.(?:(\d{1,9})|\?))?", value)
    if value and not match:
        raise FileError(path, line, f"{tag} {excerpt(value)} is not a number, such as 3 or 3.12")
    return (int(match[1]), int(match[2]) if match[2] else None) if match else (None, None)


def _pairing(game: MovetextGame, board: int | None) -> Pairing:
    tags = {name: value for name in _KEPT if (value := game.tag(name.lower())).strip("?.-")}
    for side in "White", "Black":
        tags |= player_tags(side, *(game.tag(side.lower() + key) for key in ("", "title", "elo", "fideid")))
    score = plain_score(game.tag("result"))
    forfeit = forfeit_of(score)
    termination = game.tag("termination").lower()
    if termination in ("forfeit", "double forfeit", "unplayed") and not game.has_moves():
        forfeit = forfeit or forfeit_of(f"{score}f") or ("0-0" if termination == "double forfeit" else None)
    return Pairing(board, tags, forfeit, score if score in RESULTS and not forfeit else "*")


def _numbered_through(games: list[tuple[FilePairing, int | None]]) -> list[FilePairing]:
    """In a team event, `Round` ends in the match and each match has a board 1, so the file's order counts."""
    boards = {each.pairing.board for each, _ in games}
    if len(boards) < len({(each.pairing.board, match) for each, match in games}):
        return [each._replace(pairing=replace(each.pairing, board=None)) for each, _ in games]
    return [each for each, _ in games]
