"""Reading games of Go from SGF."""

import re
from collections.abc import Iterator
from functools import partial

from sgfmill import sgf_properties

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.layout import Layout
from piecetrack.core.text import excerpt
from piecetrack.formats.parsed_game import FileGame, ParsedGame
from piecetrack.formats.sgf_trees import SgfGame, SgfNode, sgf_games
from piecetrack.formats.sgf_writer import PROPERTIES
from piecetrack.games import GO
from piecetrack.games.go import SIDES, SIZES, GoPosition, GoRules, point_text
from piecetrack.games.protocol import PASS, Action

_SETUP = ("AE", "AB", "AW")


def parse_sgf(path: str, content: str) -> Iterator[FileGame]:
    """`path` names the file in a `FileError`."""
    for game in sgf_games(path, content):
        root = game.first_node()
        yield FileGame(_tags([root]), root.text("RE"), game.has_moves(), partial(_read, path, game))


def _read(path: str, game: SgfGame) -> ParsedGame:
    nodes = game.main_line()
    played = [index for index, node in enumerate(nodes) if _colour(path, node)]
    if not played:
        raise FileError(path, game.line, "the game that opens here has no moves")
    for node in nodes[played[0] + 1 : played[-1] + 1]:
        if node.properties.keys() & _SETUP:
            raise FileError(path, node.line, "AB, AW or AE changes the board between two moves")
    rules = _rules(path, nodes[: played[0] + 1])
    position, moves = rules.start, []
    for number, index in enumerate(played, 1):
        if _colour(path, nodes[index]) != "BW"[position.turn]:
            moves.append(PASS.name)
            position = position.after(PASS)
        action = _play(path, nodes[index], number, position, rules.goban.side)
        moves.append(action.name)
        position = position.after(action)
    result = _result(_node_with(nodes, "RE").text("RE"))
    return ParsedGame(GO, rules.fen, moves, result, _tags(nodes), nodes[played[0]].line, rules.size)


def _tags(nodes: list[SgfNode]) -> dict[str, str]:
    tags = {tag: text for tag, name in PROPERTIES.items() if (text := _node_with(nodes, name).text(name))}
    if date := re.match(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?=,|$)", tags.get("Date", "")):
        tags["Date"] = ".".join(date.groups("??"))
    return tags


def _node_with(nodes: list[SgfNode], name: str) -> SgfNode:
    """The first node that has this property, or else the first node."""
    return next((node for node in nodes if name in node.properties), nodes[0])


def _colour(path: str, node: SgfNode) -> str:
    """`B` or `W` if the node has a move, or else an empty string."""
    if "" in node.properties:  # small letters in a name are dropped, so b[pd] would vanish
        raise FileError(path, node.line, "a property needs a name in capitals, such as B[pd]")
    colours = [colour for colour in "BW" for _ in node.properties.get(colour, ())]
    if len(colours) > 1:
        raise FileError(path, node.line, "two moves have no ; between them")
    return "".join(colours)


def _rules(path: str, nodes: list[SgfNode]) -> GoRules:
    """The size and start that the nodes up to the first move give."""
    if (kind := nodes[0].text("GM")) not in ("", "1"):
        raise FileError(path, nodes[0].line, f"GM is {excerpt(kind)}, and Go is 1")
    node = _node_with(nodes, "SZ")
    sides = {text: side for side in SIZES for text in (f"{side}", f"{side}:{side}")}
    side = sides.get(node.text("SZ") or "19")
    if side is None:
        raise FileError(path, node.line, f"SZ is {excerpt(node.text('SZ'))}, not 9, 13 or 19")
    first = _colour(path, nodes[-1])
    turn = {"B": "B", "W": "W"}.get(_node_with(nodes[::-1], "PL").text("PL").upper(), first)
    stones = _stones(path, nodes, side)
    names = Layout(side, side).names
    lists = [",".join(names[point] for point in stones if stones[point] == name) for name in ("AB", "AW")]
    start = f"{turn}:B{lists[0]}:W{lists[1]}"
    # HA only describes the stones of AB, but some servers leave those out. Others play them as moves.
    node = _node_with(nodes, "HA")
    if not stones and first == "W" and node.text("HA") not in ("", "0", "1"):
        start = node.text("HA")
    try:
        return GoRules(start, (side, side))
    except SetupError as error:
        raise FileError(path, node.line, str(error)) from None


def _stones(path: str, nodes: list[SgfNode], side: int) -> dict[int, str]:
    presenter = sgf_properties.Presenter(side, "UTF-8")
    stones: dict[int, str] = {}
    for node in nodes:
        changes: dict[int, str] = {}
        for name in _SETUP:
            try:
                points = presenter.interpret(
                    name, [v.strip() for v in node.properties.get(name, [])] or [b""]
                )
            except ValueError:
                raise FileError(path, node.line, f"{name} names no point of a {side}x{side} board") from None
            for row, column in points:
                if changes.get(row * side + column, "AE") != "AE":
                    raise FileError(path, node.line, "AB and AW name the same point")
                changes[row * side + column] = name
        stones |= changes
    return {point: name for point, name in stones.items() if name != "AE"}


def _play(path: str, node: SgfNode, number: int, position: GoPosition, side: int) -> Action:
    colour = "BW"[position.turn]
    value = node.text(colour)
    try:
        place = sgf_properties.interpret_go_point(value.encode(), side)
    except ValueError:
        problem = f"is no point of a {side}x{side} board"
    else:
        if place is None:
            return PASS
        point = place[0] * side + place[1]
        if legal := position.entries(1 << point):
            return legal[0]
        problem = f"is not legal: {point_text(point, side)} {position.why_illegal(point)}"
    cause = f"move {number}, {SIDES[position.turn].title()}'s {excerpt(value)}, {problem}"
    raise FileError(path, node.line, cause)


def _result(stated: str) -> str:
    stated = stated.upper().replace(" ", "")
    if stated in ("0", "DRAW", "JIGO"):
        return "1/2-1/2"
    return {"W+": "1-0", "B+": "0-1"}.get(stated[:2], "*")
