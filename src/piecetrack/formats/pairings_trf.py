"""Reading pairings from FIDE's Tournament Report File, whose `001` lines have fixed columns."""

import re
from typing import NamedTuple

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.pairings import FilePairing, Forfeit, Pairing, player_tags

_HEADERS = {"012": "Event", "022": "Site"}
_PLAYER = re.compile(r"001 ([ \d]{4}) .(.{3}) (.{33}) ([ \d]{4}) .{3} (.{11}) .{10} [ \d.,]{4} [ \d]{4}(.*)")
_FIRST_ROUND = 89
_ROUND = re.compile(r"  ([ \d]{4}) ([wb\- ]) ([10=wdl+\-ufhz ])")
_ROUND_WIDTH = 10
_TITLES = {"G": "GM", "M": "IM", "F": "FM", "C": "CM", "WG": "WGM", "WM": "WIM", "WF": "WFM", "WC": "WCM"}
_POINTS = dict.fromkeys("1w+uf", 1.0) | dict.fromkeys("=dh", 0.5)
_FORFEITS: dict[str, Forfeit] = {"+-": "1-0", "-+": "0-1", "--": "0-0"}
_RESULTS = {"10": "1-0", "wl": "1-0", "01": "0-1", "lw": "0-1", "==": "1/2-1/2", "dd": "1/2-1/2"}


class _Turnout(NamedTuple):
    """What a player did in one round."""

    opponent: int = 0
    colour: str = " "
    result: str = " "


class _Player(NamedTuple):
    line: int
    number: int
    details: tuple[str, str, str, str]
    """The name, title, rating and id."""
    rounds: list[_Turnout]

    def turnout(self, index: int) -> _Turnout:
        return self.rounds[index] if index < len(self.rounds) else _Turnout()

    def points_before(self, index: int) -> float:
        return sum(_POINTS.get(each.result, 0) for each in self.rounds[:index])


def trf_pairings(path: str, text: str) -> list[FilePairing]:
    tags: dict[str, str] = {}
    players: dict[int, _Player] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line[:3] in _HEADERS and line[3:].strip():
            tags[_HEADERS[line[:3]]] = line[3:].strip()
        elif line.startswith("001"):
            player = _player(path, number, line)
            if (first := players.setdefault(player.number, player)) is not player:
                raise FileError(path, number, f"player {player.number} is on line {first.line} too")
    count = max((len(player.rounds) for player in players.values()), default=0)
    return [each for index in range(count) for each in _round(path, players, index, tags)]


def _player(path: str, number: int, line: str) -> _Player:
    line = line.replace("\xa0", " ")
    # Some programs pad a name to 33 bytes, not 33 letters.
    name = line[14:].encode(errors="replace")[:33].decode(errors="ignore")
    padded = line[:14] + name.ljust(33) + line[14 + len(name) :]
    match = _PLAYER.fullmatch(line.ljust(_FIRST_ROUND)) or _PLAYER.fullmatch(padded.ljust(_FIRST_ROUND))
    if not (match and match[1].strip().isdecimal() and match[3].strip()):
        raise FileError(path, number, "the columns of this player are not where TRF has them")
    rounds: list[_Turnout] = []
    rest = match[6]
    for start in range(0, len(rest), _ROUND_WIDTH):
        text = rest[start : start + _ROUND_WIDTH]
        found = _ROUND.fullmatch(text.lower().ljust(_ROUND_WIDTH))
        if not found or " " in found[1].strip():
            cause = f"round {len(rounds) + 1} is {excerpt(text)}, not an opponent, a colour and a result"
            raise FileError(path, number, f"{cause} in TRF's columns")
        rounds.append(_Turnout(int(found[1].strip() or 0), found[2], found[3]))
    title = match[2].strip().upper()
    return _Player(number, int(match[1]), (match[3], _TITLES.get(title, title), match[4], match[5]), rounds)


def _round(path: str, players: dict[int, _Player], index: int, tags: dict[str, str]) -> list[FilePairing]:
    """Empty for a round that has only the byes that were asked for in advance."""
    pairs, byes = [], []
    for player in players.values():
        ours = player.turnout(index)
        if not ours.opponent:
            byes += [player] * (ours.result != " ")
            continue
        other = players.get(ours.opponent)
        if other is None or other is player or other.turnout(index).opponent != player.number:
            cause = f"player {ours.opponent} is not listed as playing {player.number}"
            raise FileError(path, player.line, f"in round {index + 1}, {cause}")
        theirs = other.turnout(index)
        if ours.colour == theirs.colour and ours.colour in "wb":
            cause = f"players {player.number} and {other.number} have the same colour"
            raise FileError(path, player.line, f"in round {index + 1}, {cause}")
        if player.number < other.number:
            is_black = ours.colour == "b" or theirs.colour == "w"
            pairs.append((other, player) if is_black else (player, other))
    found = []
    for white, black in sorted(pairs, key=lambda pair: _board_order(pair, index)):
        score = white.turnout(index).result + black.turnout(index).result
        both = tags | player_tags("White", *white.details) | player_tags("Black", *black.details)
        pairing = Pairing(None, both, _FORFEITS.get(score), _RESULTS.get(score, "*"))
        found.append(FilePairing(white.line, index + 1, pairing))
    for player in byes if pairs else ():
        alone = tags | player_tags("White", *player.details)
        found.append(FilePairing(player.line, index + 1, Pairing(None, alone)))
    return found


def _board_order(pair: tuple[_Player, _Player], index: int) -> tuple[float, float, int]:
    """FIDE's: by the higher-ranked player's score, the sum of both scores, and that player's number."""
    higher, lower = sorted((-player.points_before(index), player.number) for player in pair)
    return higher[0], higher[0] + lower[0], higher[1]
