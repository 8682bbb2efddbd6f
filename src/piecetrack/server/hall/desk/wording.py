"""How the log words a command about rounds."""

from piecetrack.record.time_control import parse_tag
from piecetrack.server.hall import rounds_commands as commands
from piecetrack.server.hall.desk.rulings import result_label


def describe_command(command: commands.RoundsCommand) -> str:
    """The log names the board and the pairing beside it."""
    match command:
        case commands.ImportPairings():
            return "Imported pairings"
        case commands.StartRound(round=number):
            return f"Started round {number}"
        case commands.SetTimeControl(time_control=control):
            return f"Set the time control to {parse_tag(control) or 'none'}"
        case commands.NumberBoard(number=number):
            return "Made it a spare" if number is None else f"Seated it at number {number}"
        case commands.AddPairing(white=white, black=black):
            return f"Paired {white} with {black}"
        case commands.NumberPairing(number=number):
            return f"Gave the pairing number {number}"
        case commands.EditPairing(tags=tags):
            return "Set " + ", ".join(f"{name} to {value or 'nothing'}" for name, value in tags.items())
        case commands.SetForfeit(result=result):
            return f"Forfeit, {result}" if result else "Took the forfeit back"
        case commands.SetUnrecordedResult(result=result):
            return "Took the result back" if result == "*" else f"Gave the result {result_label(result)}"
        case commands.ChooseGame(game=game):
            return f"Chose game {game} of its board" if game else "Chose the next game on its board"
        case commands.MoveGame(to=spare):
            return f"Moved the game to {spare}"
        case commands.RemovePairing():
            return "Removed the pairing"
        case commands.SwapColours():
            return "Swapped colours"
    return str(command)
