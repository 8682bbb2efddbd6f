"""Chooses a session's plug-ins from the flags of `run`, and gives each what it needs of the others."""

import asyncio
from pathlib import Path

import click

from piecetrack.cli.flags.plugins import PluginFlags, SpeechFlags
from piecetrack.hardware.board import Board
from piecetrack.plugins.engine.analysis_plugin import AnalysisPlugin
from piecetrack.plugins.engine.disabled import DisabledEnginePlugin
from piecetrack.plugins.engine.plugin import EnginePlugin, SetEngine
from piecetrack.plugins.engine.settings import EngineSettings
from piecetrack.plugins.gantry.plugin import GantryPlugin
from piecetrack.plugins.lichess.disabled import DisabledLichessPlugin
from piecetrack.plugins.speech.espeak import USUAL_RATE, USUAL_VOICE, Espeak
from piecetrack.plugins.speech.plugin import SpeechPlugin
from piecetrack.plugins.virtual.commands import FitMagnet
from piecetrack.plugins.virtual.plugin import VirtualBoardPlugin
from piecetrack.server.plugin import Plugin
from piecetrack.server.session import Session


async def start_plugins(
    session: Session, flags: PluginFlags, board: Board, folder: Path, *, virtual: bool
) -> None:
    """The engine, the gantry and Lichess are always there, so that their commands can say what they need."""
    url = flags["lichess_url"]
    if flags["lichess"]:
        from piecetrack.plugins.lichess.plugin import LichessPlugin  # httpx is slow to import

        lichess: LichessPlugin | DisabledLichessPlugin = LichessPlugin(session, url)
    else:
        lichess = DisabledLichessPlugin()
    settings = EngineSettings(flags["engine_arg"], flags["engine_option"], flags["engine_nodes"])
    engine = EnginePlugin(session, flags["engine_path"], lambda: lichess.playing, settings)
    gantry = GantryPlugin(session, board.slots)
    await session.add_plugin(engine)
    await session.add_plugin(gantry)
    await _fit_real_gantry(gantry, flags["gantry"], board, folder)
    if flags["broadcast"]:
        from piecetrack.plugins.lichess.broadcast import BroadcastPlugin

        await session.add_plugin(BroadcastPlugin(session, url, flags["broadcast"], folder))
    await session.add_plugin(lichess)
    own = flags["analysis_engine"]
    path, given = (own, None) if own else (flags["engine_path"], settings)
    await session.add_plugin(
        AnalysisPlugin(session, path, lambda: lichess.playing, given, flags["analysis_depth"])
    )
    if flags["engine"]:
        await engine.play_unless_online(flags["engine"], flags["level"])
    if virtual:
        await session.add_plugin(
            VirtualBoardPlugin(
                session, board.slots, gantry.fit, lambda: session.execute(SetEngine(side="off"))
            )
        )
        if flags["gantry"] == "virtual":
            await session.execute(FitMagnet())


async def start_speech(session: Session, flags: SpeechFlags) -> SpeechPlugin | None:
    """Naming a voice or a rate asks for speech too."""
    voice, rate = flags["voice"], flags["speech_rate"]
    if not (flags["speak"] or voice or rate):
        return None
    speech = SpeechPlugin(session, Espeak(voice or USUAL_VOICE, rate or USUAL_RATE))
    await session.add_plugin(speech)
    return speech


async def start_uci_plugins(
    session: Session, uci: Plugin, board: Board, gantry_port: str | None, folder: Path, *, virtual: bool
) -> None:
    """For `uci`, where the chess program is the only opponent."""
    gantry = GantryPlugin(session, board.slots)
    engine = DisabledEnginePlugin(session, "the chess program is the opponent: choose an engine there")
    for plugin in engine, gantry, DisabledLichessPlugin(), uci:
        await session.add_plugin(plugin)
    await _fit_real_gantry(gantry, gantry_port, board, folder)
    if virtual:
        await session.add_plugin(
            VirtualBoardPlugin(
                session, board.slots, gantry.fit, lambda: session.execute(SetEngine(side="off"))
            )
        )


async def _fit_real_gantry(plugin: GantryPlugin, asked: str | None, board: Board, folder: Path) -> None:
    port = asked or (board.gantry and board.gantry.port)
    if port and port not in ("off", "virtual"):
        from piecetrack.hardware.grbl.gantry import Grbl

        if board.gantry is None:
            cause = "it won't move without a [gantry] table in the board file"
            raise click.BadParameter(cause, param_hint="--gantry")
        await plugin.fit(await asyncio.to_thread(Grbl, port, board.gantry), folder / "magnet-at-work")
