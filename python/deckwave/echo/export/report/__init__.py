"""`report.html`: a scan as one page that opens offline and prints."""

from deckwave.echo.export.report.page import render

__all__ = ["render"]
