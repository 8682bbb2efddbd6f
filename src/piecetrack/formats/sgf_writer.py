"""Writing a game of Go as SGF."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sgfmill import sgf_grammar, sgf_properties

from piecetrack.core.layout import cells_in
from piecetrack.core.text import printable
from piecetrack.formats.annotations import board_comments, moves_with_seconds
from piecetrack.formats.branches import Branch, branches_of, unplaced_lines
from piecetrack.formats.descriptions import describe_doubt, hours_minutes_seconds
from piecetrack.games.go import GoRules, point_text
from piecetrack.games.protocol import PASS
from piecetrack.record.game import Game, Move

PROPERTIES = {"Event": "EV", "Site": "PC", "Date": "DT", "Round": "RO", "White": "PW", "Black": "PB"}
_RESULTS = {"1-0": "W+", "0-1": "B+", "1/2-1/2": "0"}

_Node = dict[str, list[bytes]]


def game_to_sgf(game: Game, tags: Mapping[str, str]) -> str:
    rules = GoRules(game.start, game.size)
    side, points = rules.goban.side, rules.goban.layout.numbers
    before, *after = board_comments(game)
    nodes = [_setup(rules) | dict(_game_info(game, tags)) | _comment(*before, *unplaced_lines(game))]
    for ply, ((move, seconds), comments) in enumerate(zip(moves_with_seconds(game), after, strict=True)):
        alternatives = [
            point_text(points[name], side) if name in points else name for name in move.alternatives
        ]
        doubt = [] if move.sure else [describe_doubt(alternatives)]
        comment = _comment(hours_minutes_seconds(seconds), *doubt, *comments)
        nodes.append(_move(rules, ply, move) | comment)
    tree = _tree(rules, nodes, -1, branches_of(game))
    return f"{sgf_grammar.serialise_game_tree(tree).decode().rstrip()}\n\n"


def _tree(rules: GoRules, nodes: list[_Node], start: int, branches: Mapping[int, list[Branch]]) -> Any:
    """A line whose first node is the game's ply `start`. At each fork, its own moves are the first child."""
    root = tree = sgf_grammar.Coarse_game_tree()
    for ply, node in enumerate(nodes, start):
        if ply in branches:
            tree.children = [
                sgf_grammar.Coarse_game_tree(),
                *(_branch(rules, each, ply) for each in branches[ply]),
            ]
            tree = tree.children[0]
        tree.sequence.append(node)
    return root


def _branch(rules: GoRules, branch: Branch, start: int) -> Any:
    nodes = [_move(rules, ply, move) for ply, move in enumerate(branch.moves, start)]
    nodes[0] |= _comment(branch.cause)
    return _tree(rules, nodes, start, branch.branches)


def _move(rules: GoRules, ply: int, move: Move) -> _Node:
    goban = rules.goban
    point = b"" if move.move == PASS.name else _point(goban.layout.numbers[move.move], goban.side)
    return {"BW"[(rules.start.turn + ply) % 2]: [point]}


def _setup(rules: GoRules) -> _Node:
    side, (black, white) = rules.goban.side, rules.start.stones
    node = {"FF": [b"4"], "GM": [b"1"], "CA": [b"UTF-8"], "SZ": [b"%d" % side]}
    for name, stones in ("AB", black), ("AW", white):
        if stones:
            node[name] = [_point(point, side) for point in cells_in(stones)]
    if rules.start.turn and not white and black.bit_count() > 1:
        node["HA"] = [b"%d" % black.bit_count()]
    if rules.fen:
        node["PL"] = [b"W" if rules.start.turn else b"B"]
    return node


def _game_info(game: Game, tags: Mapping[str, str]) -> Iterator[tuple[str, list[bytes]]]:
    others = []
    for name, value in tags.items():
        if name == "Date":  # SGF leaves out the parts that are unknown
            value = re.sub(r"-?\?.*", "", value.replace(".", "-"))
        if name not in PROPERTIES:
            others.append(f"{name}: {value}")
        elif value.strip("?"):
            yield PROPERTIES[name], _text(value)
    if others:
        yield "GC", _text(*others)
    if game.result in _RESULTS:
        yield "RE", _text(_RESULTS[game.result])


def _comment(*lines: str) -> _Node:
    return {"C": _text(*lines)} if lines else {}


def _text(*lines: str) -> list[bytes]:
    return [sgf_grammar.escape_text("\n".join(map(printable, lines)).encode())]


def _point(point: int, side: int) -> bytes:
    return bytes(sgf_properties.serialise_go_point(divmod(point, side), side))
