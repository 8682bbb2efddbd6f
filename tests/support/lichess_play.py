"""Steps of a game between a live table and the fake Lichess."""

from fake_boards import wait_until


def begin(lichess, table, **how):
    game = lichess.start(**how)
    table.wait_for_message(f"{game.id}: you play")
    return game


def wait_until_lit(table, move):
    cells = {move[:2], move[2:]}
    wait_until(lambda: cells <= table.update.view.lit.keys(), lambda: f"{move} is unlit: {table.messages}")


def exchange(table, game, mine, theirs):
    before = game.moves
    table.carry(mine)
    game.wait_for(f"{before} {mine}".strip())
    game.play(theirs)
    wait_until_lit(table, theirs)
    table.carry(theirs)


def status(table):
    return table.plugin_status()["lichess"]


def wait_for_status(table, key):
    return wait_until(lambda: status(table)[key], lambda: f"no {key}: {status(table)}")


def wait_for_result(table):
    wait_until(lambda: not status(table)["playing"], lambda: f"{status(table)} {table.messages}")
    return table.update.stored_game.game.result
