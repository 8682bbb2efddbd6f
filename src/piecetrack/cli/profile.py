"""The part of `piecetrack doctor` that shows a board's profile, and forgets a repaired cell."""

from collections.abc import Sequence
from pathlib import Path

from piecetrack.core.errors import JournalError
from piecetrack.storage.profile_file import ProfileFile, games_in, grid_of
from piecetrack.storage.reader import JournalReader
from piecetrack.terminal.heat_map import heat_map_lines
from piecetrack.terminal.messages import warn


def show_profile(folder: Path, forgotten: Sequence[str]) -> None:
    """Forget these cells, and print what is left."""
    if not folder.is_dir():
        raise JournalError(f"there is no folder of games at {folder}")
    for cell in forgotten:
        from piecetrack.cli.folder_requests import send_to_folder  # a session is slow to import

        send_to_folder(folder, {"command": "forget_cell", "cell": cell})
        print(f"{cell.lower()} is forgotten.")
    print(
        *profile_lines(folder) or ["No game has been recorded there, so there is no profile yet."], sep="\n"
    )


def profile_lines(folder: Path) -> list[str]:
    """A heat map for each kind of board that the folder has had. It only reads, so `run` may be running."""
    try:
        saved = JournalReader(folder).last_saved_state()
    except JournalError as error:
        warn(str(error))
        return []
    file = ProfileFile(folder, saved)
    if file.warning:
        warn(file.warning)
    lines = []
    for kind, cells in file.profile.with_games(games_in(saved) if saved else ()).boards.items():
        lines += [f"What its games have shown of this board ({kind}):", *heat_map_lines(grid_of(kind), cells)]
    return lines
