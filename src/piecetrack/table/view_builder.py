"""Works out what a table shows: the piece in hand, the squares to fix, and what to ask of the players."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial

from piecetrack.core.layout import OFF, cells_in
from piecetrack.core.readings import Light, Sensor, Storage
from piecetrack.core.stacks import stacks_of
from piecetrack.formats.descriptions import describe_outcome
from piecetrack.games import DRAUGHTS, GO
from piecetrack.games.protocol import EMPTY
from piecetrack.games.rotation import Rotation
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.display_text import COLUMNS, naming
from piecetrack.table.expected import Expected
from piecetrack.table.guidance import Guidance
from piecetrack.table.hands import CAPTURE_TOUCH_MS
from piecetrack.table.instructions import GuideInstructions, carry_instruction, centring_request
from piecetrack.table.mode import Mode
from piecetrack.table.physical_position import blind_cells, piece_states_of
from piecetrack.table.questions import questions
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.slot_choice import places_of, slot_pieces
from piecetrack.table.square_names import with_players_names
from piecetrack.table.start_fixes import misplaced_and_absent
from piecetrack.table.tagged_hands import TaggedHands
from piecetrack.table.unfinished_move import UnfinishedMove, unfinished_move, unfinished_on_pads
from piecetrack.table.view import Figure, Fix, Instruction, View

SETTLED_MS = 1500
"""A square that has differed from the game for this long is no move in the making."""
_FEW_CELLS = 3
_CLEAR_FIRST = "Clear the board first"
"""Pads don't show which squares are occupied, so their set-up needs an empty board."""
_figure = lru_cache(maxsize=4096)(Figure)
"""Every reading makes a view, and most of its figures were in the last."""


def in_play(recorder: Recorder, sensor_state: SensorState, now: int, expected: Expected | None) -> View:
    stored_game, history, follower = recorder.stored_game, recorder.history, recorder.follower
    game = stored_game.game
    mode = Mode.OVER if game.result != "*" else Mode.PLAY if stored_game.begun else Mode.WAITING
    builder = _ViewBuilder(
        mode, stored_game, history, len(game.moves), sensor_state, sensor_state.rotation(game.rotation)
    )
    view = builder.view
    view.questions = questions(history)
    last = recorder.last_played
    view.undecided = last if last and not game.moves and last.game.moves and last.game.result == "*" else None
    if follower and not history.rules:
        view.in_hand = follower.in_hand
        builder.show_missing(() if mode is Mode.OVER else follower.missing)
        if follower.asked_for and mode is not Mode.OVER:
            builder.ask_for(follower.asked_for)
            return view
    elif mode is Mode.OVER:
        pass
    elif stored_game.setup.sensor == Sensor.TOUCH:
        builder.compare_touch_pads(recorder.disagreed, blind_cells(recorder))
    else:
        builder.compare(now, blind_cells(recorder))
        builder.show_unseated(recorder.unseated)
    if expected and mode is Mode.PLAY:
        builder.show_move(expected)
    builder.light_play()
    view.prompt, view.display = builder.prompt_and_display()
    builder.finish_prompt()
    return view


def in_guidance(guidance: Guidance, sensor_state: SensorState) -> View:
    builder = _ViewBuilder(
        guidance.mode, guidance.stored_game, guidance.history, guidance.plies, sensor_state, guidance.rotation
    )
    builder.view.why = guidance.why
    builder.show_guidance(guidance)
    builder.finish_prompt()
    return builder.view


def show_magnet_warning(view: View) -> None:
    """Replace the prompt with a warning, and put the lights out, while the magnet moves pieces."""
    warning = "The magnet is moving pieces: keep your hands off the board"
    view.prompt, view.display = f"{view.why}. {warning}" if view.why else warning, "Hands off"
    view.carrying, view.lit = True, {}


class _ViewBuilder:
    """Fills in the `View` of one position, part by part."""

    def __init__(
        self,
        mode: Mode,
        stored_game: StoredGame,
        history: History,
        plies: int,
        sensor_state: SensorState,
        rotation: Rotation,
    ) -> None:
        self._history = history
        self._sensor_state = sensor_state
        self._layout = layout = sensor_state.layout
        self._rotation = rotation
        self._cells, self._kinds = cells, kinds = history.placement(plies)
        self._stacks = stacks_of(cells)
        self._standing = {cell: pieces[-1] for cell, pieces in self._stacks.items()}
        self._node = history.node(plies)
        names, moves = layout.names, history.game.moves
        under = [rotation.onto_board.get(cell, cell) for cell in range(len(names))]
        self._unfinished: UnfinishedMove | None = None
        self._misplaced: list[Fix] = []
        has_slots = history.setup.storage == Storage.SLOTS
        off = {piece: kinds.get(piece, 0) for piece, cell in cells.items() if cell == OFF and has_slots}
        slots = places_of(off, slot_pieces(sensor_state, history.setup)) if off else {}
        self.view = View(
            mode,
            stored_game,
            plies,
            history=history,
            figures=[
                _figure(
                    piece,
                    self._label(piece),
                    chr(kinds[piece]) if kinds else "",
                    slots.get(piece) if cell == OFF else names[cell],
                )
                for piece, cell in cells.items()
            ],
            last=[
                names[cell]
                for carry in (history.carries(plies - 1, moves[plies - 1].move) if plies else ())
                for cell in carry
                if cell != OFF
            ],
            threatened=layout.names_in(self._node.position.threatened) if self._node else (),
            sensed={
                names[cell]: sensor_state.readings[at]
                for cell, at in enumerate(under)
                if sensor_state.state[at] != EMPTY
            },
            sensors={names[cell]: names[at] for cell, at in enumerate(under)},
        )

    def compare(self, now: int, blind: int) -> None:
        """Compare the sensors with the game, to find the piece in hand and the squares that are wrong."""
        sensor_state, into, view, node = self._sensor_state, self._rotation.into_game, self.view, self._node
        assert node
        expected = node.board.translate(piece_states_of(self._history))
        wrong = [
            at
            for at, reading in enumerate(sensor_state.grid)
            if reading != expected[into[at]] and not blind >> at & 1
        ]
        wrong.sort(key=sensor_state.changed_ms.__getitem__)
        lifted = [into[at] for at in wrong if sensor_state.state[at] == EMPTY]
        if view.mode is Mode.PLAY and 0 < len(wrong) <= _FEW_CELLS:
            own = [cell for cell in lifted if node.movers >> cell & 1]
            if len(lifted) == len(wrong) and len(own) <= 1:
                self._show_in_hand((own or lifted)[-1])
                wrong = wrong if not own else []
            elif own and now - sensor_state.changed_ms[wrong[-1]] < SETTLED_MS:
                view.in_hand = self._standing[own[-1]]
        settled = [
            at for at in wrong if now - sensor_state.changed_ms[at] >= SETTLED_MS or view.mode is Mode.WAITING
        ]
        view.fixes = [self._fix(into[at]) for at in sorted(settled, key=into.__getitem__)]
        if view.fixes and view.mode is Mode.PLAY:
            onto = self._rotation.onto_board
            readings = bytes(sensor_state.state[onto[cell]] for cell in range(self._layout.grid_size))
            unseen = sum(1 << into[at] for at in cells_in(blind) if at in into)
            unfinished = unfinished_move(self._history, readings, unseen)
            # A whole move that the decoder has had time to accept, and has not, is a difference after all.
            if unfinished and (unfinished.prompt or len(settled) < len(wrong)):
                self._show_unfinished(unfinished)
            elif recent := sum(1 << into[at] for at in wrong if at not in settled):
                # A quick reply may begin before the move that it answers has been announced.
                answered = unfinished_move(self._history, readings, unseen | recent)
                view.fixes = [] if answered and not answered.prompt else view.fixes

    def _show_unfinished(self, unfinished: UnfinishedMove) -> None:
        """The squares that differ are those of a move in progress, so help with it and don't complain."""
        view = self.view
        moving = [fix.piece for fix in view.fixes if fix.piece]
        own = [piece for piece in moving if self._node and self._node.movers >> self._cells[piece] & 1]
        played = (move.piece for move in self._history.game.moves[-1:])
        view.in_hand = view.in_hand or next(iter((*own, *moving, *played)), None)
        view.fixes, self._unfinished = [], unfinished if unfinished.prompt else None

    def compare_touch_pads(self, disagreed: tuple[str, ...], blind: int) -> None:
        """The same for touch pads, which show only which pieces were touched."""
        sensor_state, into, game = self._sensor_state, self._rotation.into_game, self._history.game
        numbers = self._layout.numbers
        illegal = [cell for entry in game.unexplained if entry.kind == "illegal-move" for cell in entry.cells]
        cells = {into[numbers[cell]] for cell in (*disagreed, *illegal) if numbers[cell] in into}
        self.view.fixes = [self._fix(cell) for cell in sorted(cells)]
        mask = sum(1 << cell for cell in cells)
        if mask and not illegal and (unfinished := unfinished_on_pads(self._history, mask)):
            self._show_unfinished(unfinished)
            self.view.in_hand = None
        working = [at for at in range(self._layout.grid_size) if not blind >> at & 1]
        last = max(working, key=sensor_state.changed_ms.__getitem__)
        since = game.moves[-1].done_ms if game.moves else game.began_ms
        just_landed = self._layout.names[into[last]] in self.view.last
        fresh = sensor_state.changed_ms[last] > since + CAPTURE_TOUCH_MS * just_landed
        if fresh and self._node and self._node.movers >> into[last] & 1:
            self._show_in_hand(into[last])

    def show_unseated(self, sensors: Iterable[str]) -> None:
        """A piece that is read again is left out at once, before the decoder has said so."""
        names, under = self._layout.names, (self._layout.numbers[sensor] for sensor in sensors)
        cells = (self._rotation.into_game[at] for at in under if self._sensor_state.state[at] == EMPTY)
        pieces = {names[cell]: self._standing[cell] for cell in sorted(cells) if cell in self._standing}
        self.view.unseated = [
            Fix(cell, piece, f"the {self._label(piece).rpartition(' ')[2]} on {cell}")
            for cell, piece in pieces.items()
        ]

    def show_missing(self, cells: Iterable[int]) -> None:
        """The start cells that are still to be filled, and the pieces whose tags are on the wrong ones."""
        self._misplaced, absent = misplaced_and_absent(self.view, self._sensor_state)
        named = {fix.cell for fix in (*self._misplaced, *absent)}
        others = (self._fix(cell) for cell in cells if self._layout.names[cell] not in named)
        self.view.fixes = [*self._misplaced, *absent, *others]

    def ask_for(self, piece: str) -> None:
        view, label = self.view, self._label(piece)
        view.prompt, view.display = f"Put the {label} on the board", naming(self._history, piece, ["Put {}"])
        view.instructions = [Instruction(piece, None, None, view.prompt)]
        if not view.stored_game.begun:
            view.mode, view.progress = Mode.SET_UP, (sum(map(len, self._stacks.values())), len(self._cells))
            if self._history.setup.sensor == Sensor.TOUCH and not self._standing:
                view.prompt = f"{_CLEAR_FIRST}. {view.prompt}"

    def show_move(self, expected: Expected) -> None:
        view, names, move = self.view, self._layout.names, expected.move
        view.expected, view.why = expected, expected.player and f"{expected.player} plays {move.text}"
        view.instructions = [
            self._instruction(
                move.piece if move.piece in self._stacks.get(origin, ()) else self._standing.get(origin),
                None if origin == OFF else names[origin],
                names[target],
            )
            for origin, target in self._history.carries(view.plies, move.move)
        ]
        for victim in move.captured:
            cell = names[self._cells[victim]]
            if cell not in (instruction.target for instruction in view.instructions):
                view.instructions = [
                    *view.instructions,
                    Instruction(victim, cell, None, f"Take the {self._label(victim)} off {cell}"),
                ]

    def finish_prompt(self) -> None:
        """Put first a piece to centre, and an instruction's reason. Name squares as the players do."""
        view = self.view
        if view.why and view.instructions and not view.fixes:
            view.prompt = f"{view.why}. {view.prompt}"
        if view.unseated and not view.fixes:
            centre = centring_request(view.unseated)
            if view.instructions or self._unfinished:
                view.prompt = f"{centre}. {view.prompt}"
            else:
                view.prompt, view.display = centre, "Centre " + " ".join(each.cell for each in view.unseated)
        if not self._history.rules:
            view.display = view.display[:COLUMNS].rstrip()
        if view.stored_game.setup.game in (GO, *DRAUGHTS):
            named = partial(with_players_names, setup=view.stored_game.setup)
            view.prompt, view.display = named(view.prompt), named(view.display)
            view.unfinished = view.unfinished and named(view.unfinished)
            view.instructions = [replace(each, text=named(each.text)) for each in view.instructions]
            view.fixes = [replace(each, text=named(each.text)) for each in view.fixes]
            view.unseated = [replace(each, text=named(each.text)) for each in view.unseated]

    def show_guidance(self, guidance: Guidance) -> None:
        guide, view = guidance.guide, self.view
        hands = guide.hands
        planned = GuideInstructions(guidance, self._sensor_state)
        view.instructions, stored = planned.instructions, planned.slots
        view.progress = guide.total - len(guide.transfers), guide.total
        if not view.instructions:
            moves = self._history.game.moves
            at = (
                f"{view.history.move_number(view.plies - 1)} {moves[view.plies - 1].text}"
                if view.plies
                else "the start"
            )
            view.prompt, view.display = f"The board shows {at}", f"At {at}"
            return
        cells = {
            piece or f"unknown:{at}{'+' * place}": at
            for at in hands.standing
            for place, piece in enumerate(hands.on(at))
        }
        view.standing = [
            Figure(
                piece,
                "unknown ?"
                if piece.startswith("unknown:")
                else self._history.label(piece, hands.kinds.get(piece)),
                "",
                self._layout.names[self._rotation.into_game[cells[piece]]]
                if piece in cells
                else stored.get(piece),
            )
            for piece in (*(each for each in self._cells if each not in cells), *cells)
        ]
        instruction = view.instructions[0]
        view.in_hand = instruction.piece if hands.held and hands.held[-1].piece == instruction.piece else None
        view.prompt, view.display = instruction.text, self._display_text(instruction)
        if hands.sensor is Sensor.TOUCH and view.mode is Mode.SET_UP and not hands.standing:
            view.prompt = f"{_CLEAR_FIRST}. {view.prompt}"
            view.display = f"Clear, then {view.display}" if self._history.rules else view.display
        if isinstance(hands, TaggedHands) and hands.mistake:
            found, wanted = map(self._label, hands.mistake)
            view.prompt = f"That is the {found}, not the {wanted}. {view.prompt}"
        self._light(instruction)

    def light_play(self) -> None:
        view = self.view
        view.lit = {fix.cell: Light.FIX for fix in (*view.fixes, *view.unseated)}
        if self._unfinished and not view.instructions:
            view.lit |= dict.fromkeys(self._layout.names_in(self._unfinished.origins), Light.FROM)
            view.lit |= dict.fromkeys(self._layout.names_in(self._unfinished.targets), Light.TO)
        elif not view.instructions:
            view.lit |= dict.fromkeys(view.destinations, Light.DESTINATION)
        for instruction in view.instructions:
            self._light(instruction)

    def prompt_and_display(self) -> tuple[str, str]:
        view, game = self.view, self._history.game
        last = f"{view.history.move_number(view.plies - 1)} {game.moves[-1].text}" if game.moves else ""
        if view.mode is Mode.WAITING:
            count = f": {len(view.fixes)} to go" if view.fixes else ""
            wrong = "".join(f"; {fix.text}" for fix in self._misplaced[:_FEW_CELLS])
            first = view.fixes[0] if view.fixes and not self._history.rules else None
            asked = first and first.piece and self._instruction(first.piece, None, first.cell)
            return f"Set up the pieces{count}{wrong}", self._display_text(
                asked
            ) if asked else f"Set up{count}"
        if view.fixes:
            more = f"; and {len(view.fixes) - _FEW_CELLS} more" if len(view.fixes) > _FEW_CELLS else ""
            listing = "; ".join(fix.text for fix in view.fixes[:_FEW_CELLS])
            return f"The board differs from the game: {listing}{more}", "Fix " + " ".join(
                f.cell for f in view.fixes
            )
        if view.instructions:
            return ". ".join(instruction.text for instruction in view.instructions), self._display_text(
                view.instructions[0]
            )
        if view.mode is Mode.OVER:
            result = describe_outcome(view.stored_game)
            return f"The game is over: {result}", result[0].upper() + result[1:]
        if self._unfinished:
            view.unfinished = self._unfinished.prompt
            return view.unfinished, self._unfinished.display
        held = None
        if not self._history.rules:
            held = view.in_hand and naming(self._history, view.in_hand, ["{} in hand", "{}"])
            last = last if len(last) <= COLUMNS else game.moves[-1].move
        if view.questions and (fresh := view.questions[0]).ply >= view.plies - 2:
            choices = f"{last}?" if fresh.is_promotion else "/".join(fresh.choices.values()) + "?"
            # On pads, the piece that has just moved is still in hand.
            return fresh.text, held if held and view.in_hand != game.moves[-1].piece else choices
        if not (side := view.to_move):
            return "Play on", held or last or "Ready"
        turn = f"{side[0].upper()}{side[1:]} to move"
        return turn, held or last or turn

    def _show_in_hand(self, cell: int) -> None:
        assert self._node
        self.view.in_hand = self._standing[cell]
        ends = (carry for action in self._node.actions_from(cell) for carry in action.carries)
        targets = sum({1 << target for origin, target, _ in ends if origin == cell})
        self.view.destinations = [self._layout.names[target] for target in cells_in(targets)]

    def _fix(self, cell: int) -> Fix:
        name, pieces = self._layout.names[cell], self._stacks.get(cell)
        if not pieces:
            return Fix(name, None, f"{name} should be empty")
        belongs = f"and {len(pieces) - 1} more belong" if pieces[1:] else "belongs"
        return Fix(name, pieces[0], f"the {self._label(pieces[0])} {belongs} on {name}")

    def _instruction(self, piece: str | None, origin: str | None, target: str) -> Instruction:
        return carry_instruction(piece, self._label(piece) if piece else "piece", origin, target)

    def _display_text(self, instruction: Instruction) -> str:
        side, _, kind = (
            self._label(instruction.piece).partition(" ") if instruction.piece else ("", "", "Piece")
        )
        origin, target = (
            end if end and ":" not in end else "" for end in (instruction.origin, instruction.target)
        )
        way = f"{origin}>{target or 'off'}" if origin else f"on {target}"
        if instruction.piece and not self._history.rules:
            forms = [f"{{}} {way}", f"{{}}>{target or 'off'}"] if origin or target else ["Put {}"]
            return naming(self._history, instruction.piece, forms)
        return f"{side[:1].upper()} {kind} {way}".strip()

    def _light(self, instruction: Instruction) -> None:
        for cell, light in (instruction.origin, Light.FROM), (instruction.target, Light.TO):
            if cell:
                self.view.lit[cell] = light

    def _label(self, piece: str) -> str:
        return self._history.label(piece, self._kinds.get(piece))
