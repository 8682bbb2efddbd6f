"""The journal's `mark`: what a table needs, besides its game, to go on after a restart."""

from piecetrack.storage.records import Record, setup_record, to_setup
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.state import ResumePoint


def resume_point_record(point: ResumePoint) -> Record:
    reading_log = point.reading_log
    return {
        "number": point.number,
        "home": setup_record(point.default_setup),
        "tape": {"ms": reading_log.start_ms, "state": reading_log.start.decode(), "rows": reading_log.rows},
        "state": None if point.state is None else point.state.decode(),
        "in_place": None if point.in_place is None else sorted(point.in_place),
    }


def to_resume_point(record: Record) -> ResumePoint:
    reading_log, state, in_place = record["tape"], record["state"], record["in_place"]
    return ResumePoint(
        record["number"],
        to_setup(record["home"]),
        ReadingLog(
            reading_log["ms"],
            reading_log["state"].encode(),
            ((ms, cell, value) for ms, cell, value in reading_log["rows"]),
        ),
        None if state is None else state.encode(),
        None if in_place is None else frozenset(in_place),
    )
