"""The assessment's page, which needs no script, no network and no other file."""

from __future__ import annotations

import base64
import re
from functools import partial
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from deckwave.assessment import agreement, answers, priorities, surveys, wording
from deckwave.assessment.description import KEYS
from deckwave.assessment.parts import Facts, Ledger
from deckwave.cracks.results.forecast import PANELS_A_PAGE
from deckwave.cracks.results.wording import growth_sentence, limit_sentence
from deckwave.phrases import chance
from deckwave.units import Units

_KEY = re.compile(f"`((?:{'|'.join(key for keys in KEYS.values() for key in keys)})(?: = false)?)`")


def _sentence(text: str, capital: bool = True) -> Markup:
    """Return escaped text with a capital, and with the keys that it names as code."""
    first = text.partition(" ")[0].rstrip(",:")
    if capital and first.isalpha() and first.islower():
        text = text[0].upper() + text[1:]
    pieces = _KEY.split(text)
    return Markup().join(
        Markup("<code>{}</code>").format(one) if odd % 2 else one for odd, one in enumerate(pieces)
    )


def render(summary: Facts, ledger: Ledger, units: Units, drafts: Path) -> str:
    """Return the page, with the pictures that the parts have saved under `drafts` inside it."""

    def picture(folder: str, name: str) -> str:
        path = drafts / folder / name
        return (
            f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}" if path.exists() else ""
        )

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "sentence": _sentence,
        "heading": agreement.heading,
        "chance": chance,
        "growth": growth_sentence,
        "limit": limit_sentence,
        "area": partial(wording.area, units=units),
        "delaminated": partial(wording.delaminated, units=units),
        "change": partial(wording.change_sentence, units=units),
    }
    template = (files("deckwave.assessment") / "report.html").read_text("utf-8")
    return environment.from_string(template).render(
        summary | answers.judge(summary, units),
        ledger=ledger,
        picture=picture,
        files_in=lambda folder: sorted(path.name for path in (drafts / folder).iterdir()),
        rules=priorities.RULES,
        usual_shares=[agreement.band(*shares) for shares in agreement.USUAL_SHARES.values()],
        least_growth=surveys.LEAST_GROWTH,
        gauges_drawn=PANELS_A_PAGE,
        style=(files("deckwave.echo.export.report") / "assets" / "report.css").read_text("utf-8"),
    )
