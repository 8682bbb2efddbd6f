"""The live state as increments, which must add up to the whole state for any spectator."""

import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from sessions import play, run_session

from piecetrack import Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.history import History
from piecetrack.record.stored_edits import edited
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.table.commands.moves import TakeBack
from piecetrack.web.parts import Snapshot, whole
from piecetrack.web.score_json import ScoreRenderer
from piecetrack.web.updates import LiveState


def applied(state, message):
    parts = json.loads(message or "{}")
    for name, increment in parts.pop("increments", {}).items():
        parts[name] = state[name] | increment["values"]
        for key, change in increment["lists"].items():
            items, old = change["items"], state[name][key]
            parts[name][key] = [items[str(n)] if str(n) in items else old[n] for n in range(change["length"])]
    return state | parts


numbers = st.integers(0, 3).map(str)


@given(st.lists(st.tuples(numbers, numbers, st.lists(numbers, max_size=5), st.booleans()), min_size=1))
def test_a_spectator_who_misses_states_ends_up_right(versions):
    state, sent, snapshot = {}, None, None
    for plain, value, items, missed in versions:
        snapshot = Snapshot({"plain": plain, "keyed": {"value": value, "items": items}}, snapshot)
        if not missed:
            state, sent = applied(state, snapshot.message(sent, increments=True)), snapshot
            assert state == json.loads(snapshot.message())


def test_a_move_is_sent_alone_to_the_page_and_with_the_whole_score_to_others(tmp_path):
    async def check(session):
        live_state = LiveState(session, {}, show_handling=False)
        await play(session, "e2e4 e7e5 g1f3")
        before = live_state.render()
        await play(session, "b8c6")
        after = live_state.render()
        increment = json.loads(after.message(before, increments=True))["increments"]["score"]
        assert increment["lists"].keys() == {"moves"} and list(increment["lists"]["moves"]["items"]) == ["3"]
        parts = json.loads(after.message(before))
        assert len(parts["score"]["moves"]) == 4 and "increments" not in parts

        await session.execute(TakeBack(plies=3))
        state = applied(json.loads(before.message()), live_state.render().message(before, increments=True))
        assert state == json.loads(LiveState(session, {}, show_handling=False).state())
        assert [(line["ply"], len(line["moves"])) for line in state["score"]["lines"]] == [(1, 3)]

    run_session(tmp_path, check)


def test_a_score_rendered_after_another_is_the_same_as_one_rendered_afresh():
    def stored(setup, moves):
        return StoredGame(1, setup, from_moves(setup, moves.split()).game)

    chess, go = Setup(), Setup(game="go", size=(9, 9))
    first = stored(chess, "e4 e5 Nf3 Nc6 Bc4")
    corrected = edited(first, GameEdit(correction=(0, "d4")))
    late = (replace(first.game.moves[0], done_ms=9000), *first.game.moves[1:])
    versions = [
        *(first, corrected, edited(corrected, GameEdit(correction=(1, "d5"))), first),
        *(replace(first, game=replace(first.game, moves=late)), stored(chess, "e4"), stored(chess, "")),
        *(stored(go, "A1 A2"), stored(go, "A1 A2 pass B1"), stored(go, "A2")),
    ]
    renderer = ScoreRenderer()
    for each in versions:
        history = History(each.setup, each.game)
        assert whole(renderer.render(each, history)) == whole(ScoreRenderer().render(each))
