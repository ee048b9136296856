"""The folder that a command writes its results to."""

from deckwave.io.results.folder import HeldFolder, ResultFolder, ResultFormat, ResultHeading, Writers
from deckwave.io.results.record import Record, read_record, result_files
from deckwave.io.results.unrecorded import SUMMARY

__all__ = [
    "SUMMARY",
    "HeldFolder",
    "Record",
    "ResultFolder",
    "ResultFormat",
    "ResultHeading",
    "Writers",
    "read_record",
    "result_files",
]
