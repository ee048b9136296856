"""One file's cells as rated rows: each gets a bridge, a year and a level, or a reason to be left out."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.inventory import CODES, COMPONENTS, GRADES, RATINGS
from deckwave.condition.reading import codes, factors, headings, layouts, years
from deckwave.condition.reading.cells import QUOTES, SPACE, Cells, each, is_filled, paste, recode
from deckwave.condition.reading.dating import date_rows
from deckwave.condition.reading.ids import ids_of
from deckwave.condition.reading.marks import (
    BLANK,
    GRADE,
    NOT_APPLICABLE,
    OTHER,
    WHOLE_BRIDGE,
    mark_of,
    scale_of,
)
from deckwave.errors import InputError
from deckwave.notices import Notice

REASONS = (
    DAMAGED := "damaged row",
    UNDER := "route under a bridge",
    NO_ID := "no bridge id",
    ROUNDED := "id rounded by a spreadsheet",
    ELEMENT := "another element than the deck",
    NO_DECK := "no deck",
    UNREADABLE := "not a rating",
    NO_RATING := "no deck rating",
    NO_YEAR := "no year",
    REPEATED := "repeats a bridge and year",
    MERGED := "factors joined to the bridge's inspections",
)
_SHAPES = {
    **dict.fromkeys(("daily_traffic", "length_m", "width_m", "max_span_m"), r"[-+\d,. e]+"),
    **dict.fromkeys(("lanes", "skew_deg", "inspection_interval_months"), r"\d\d?([.,]0+)?"),
    **dict.fromkeys(("year_built", "year_rebuilt"), r"\d[,. ]?\d{3}([.,]0+)?"),
    **dict.fromkeys(("material", "service_under"), r"\d([.,]0+)?|.*[a-z]{3}.*"),
    "posting": r"[abdegkpr]|.*[a-z]{3}.*",
}


@dataclass(frozen=True)
class Part:
    """`rows` is indexed by line. `reasons` are places in REASONS, or -1 for a row to keep; `days` order a year."""

    rows: pd.DataFrame
    reasons: NDArray[np.int8]
    days: NDArray[np.int16]
    broken: dict[int, str]
    scale: str | None
    dated: set[str]  # the factors that hold years
    federal: bool
    is_listing: bool  # it lists bridges, with neither ratings nor years
    notices: list[Notice]


def rate(cells: Cells, path: Path, options: headings.Options, is_alone: bool) -> Part:
    if not (federal := headings.is_federal(list(cells.table))):
        absent = set(map(headings.words, options.ignore)) - set(map(headings.words, cells.table))
        for name in sorted(absent):
            cells.warn(
                f"it has no column '{name}' to ignore; check --ignore", "nothing_to_ignore", column=name
            )
        years.lengthen(cells, options)
    table, roles = cells.table, headings.roles(list(cells.table), options)
    if not federal:
        layouts.fill_down(cells, roles)
        layouts.refuse_doubtful(cells, roles, options)
    if "deck" not in roles:
        _refuse_hidden_ratings(cells, roles, options, federal)
    state = recode(table[roles["state"]], codes.state) if "state" in roles else None
    if state is not None and not federal and state[is_filled(table[roles["state"]])].isna().any():
        state = None
        del roles["state"]
    own_ids = ids_of(table, roles)
    ids = own_ids.astype("category") if state is None else paste(state, "-", own_ids)
    marks = {
        role: each(table[roles[role]], mark_of, np.int8)
        if role in roles
        else np.full(len(table), BLANK, np.int8)
        for role in ("deck", *COMPONENTS, "culvert")
    }
    deck, no_id = marks["deck"], ids.isna().to_numpy()
    scale = RATINGS if federal else scale_of(cells, roles, np.where(no_id, BLANK, deck))
    year, days, built = date_rows(
        cells, roles, ids, deck == BLANK, path, options, is_alone, scale is not None
    )

    if not federal:
        years.merge_dated(cells, _further(table, roles, options), year)
        roles = headings.roles(list(table), replace(options, rating_column=roles.get("deck"))) | roles
        if state is None:
            roles.pop("state", None)
    columns = {"bridge_id": ids, "year": year}
    for role in ("deck", *(role for role in COMPONENTS if role in roles)):
        mark = each(table[roles[role]], mark_of, np.int8) if role in roles else deck
        level = mark - GRADE * (scale == GRADES)
        columns[role] = np.where((level >= 0) & (level < GRADE), level, np.nan).astype(np.float32)
    columns |= factors.standard(cells, roles, state, federal) | (
        {} if built is None else {"year_built": built}
    )
    own, dated = factors.own(cells, _further(table, roles, options), federal)
    rows = pd.DataFrame(columns | own, index=table.index, copy=False)

    under = each(table[roles["record_type"]], _is_under, bool) if "record_type" in roles else False
    others_rated = np.any([marks[role] >= 0 for role in COMPONENTS], axis=0)
    faults = {
        DAMAGED: federal and _is_shifted(table, roles, marks) | (no_id & own_ids.notna().to_numpy()),
        UNDER: under,
        NO_ID: no_id,
        ROUNDED: own_ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+", na=False).to_numpy(bool),
        ELEMENT: _is_another_element(table, roles),
        NO_DECK: (deck == NOT_APPLICABLE) | ((deck == BLANK) & (marks["culvert"] >= 0)),
        UNREADABLE: deck == OTHER,
        NO_RATING: (deck == BLANK) & (federal | (others_rated & ("deck" in roles))),
        NO_YEAR: np.isnan(year),
    }
    masks = [np.broadcast_to(mask, len(rows)) for mask in faults.values()]
    reasons = np.select(masks, [REASONS.index(reason) for reason in faults], -1).astype(np.int8)
    if (reasons >= 0).all() and not (
        federal and np.isin(reasons, [REASONS.index(NO_DECK), REASONS.index(UNDER)]).all()
    ):
        raise InputError(
            f"has no row that can be used; line {table.index[0]}: {REASONS[reasons[0]]}; check its columns"
        )
    if not federal and scale:
        _keep_worst_of_a_day(cells, rows, days, reasons)
        _warn_of_doubtful_ratings(cells, roles, rows, deck, reasons)
    broken = {
        line: "-".join(filter(None, (codes.state(place), bridge.strip(SPACE + QUOTES))))
        for line, (place, bridge) in cells.broken.items()
    }
    timed = {"year", "date", "age"} & set(roles)
    return Part(rows, reasons, days, broken, scale, dated, federal, not timed and not scale, cells.notices)


def _is_another_element(table: pd.DataFrame, roles: dict[str, str]) -> NDArray[np.bool_] | bool:
    if "element" not in roles:
        return False
    column = table[roles["element"]]
    is_deck = each(column, re.compile("deck|slab", re.I).search, bool)
    return np.asarray(is_filled(column) & ~is_deck & is_deck.any())


def _keep_worst_of_a_day(
    cells: Cells, rows: pd.DataFrame, days: NDArray[np.int16], reasons: NDArray[np.int8]
) -> None:
    """Spans rated apart have no order in time, and the last line would hide a bad one."""
    deck = rows["deck"].where(reasons < 0)
    is_better = deck > deck.groupby([rows["bridge_id"], rows["year"], days], observed=True).transform("min")
    if is_better.any():
        reasons[is_better] = REASONS.index(REPEATED)
        line = int(is_better.idxmax())
        sentence = f"where a bridge has several ratings of one date, as on line {line}, the worst is kept"
        cells.warn(sentence, "worst_rating_kept", line=line)


def _warn_of_doubtful_ratings(
    cells: Cells, roles: dict[str, str], rows: pd.DataFrame, deck: NDArray[np.int8], reasons: NDArray[np.int8]
) -> None:
    last_rated = rows["year"].where((reasons < 0) & (deck >= 0)).groupby(rows["bridge_id"], observed=True)
    is_after = (rows["year"] > last_rated.transform("max")).to_numpy()
    lost = "so its bridge is forecast from another rating or not at all"
    gone = "says that a rated deck has gone; if so, remove its earlier rows"
    for code, is_doubtful, cause in (
        ("not_a_rating", reasons == REASONS.index(UNREADABLE), f"is no rating from 0 to 9 or A to E, {lost}"),
        ("no_bridge_id", (reasons == REASONS.index(NO_ID)) & (deck >= 0), f"has no bridge id, {lost}"),
        ("no_year", reasons == REASONS.index(NO_YEAR), f"has no readable year, {lost}"),
        ("deck_gone", (deck == NOT_APPLICABLE) & is_after, gone),
        ("rated_zero", deck == 0, "is taken for a failed deck; leave it empty if it means never inspected"),
    ):
        if len(found := cells.table[roles["deck"]][is_doubtful]):
            more = f" (and {len(found) - 1:,} more)" if len(found) > 1 else ""
            cells.warn(f"line {found.index[0]}{more}: '{found.iloc[0][:40]}' {cause}", code, count=len(found))


def _further(table: pd.DataFrame, roles: dict[str, str], options: headings.Options) -> list[str]:
    """Return the headings that may be factors. An agency's own words for a standard code are one too."""
    used = {heading for role, heading in roles.items() if role not in CODES or role == "national_highway"}
    return [name for name in table if name not in used and not options.ignores(name)]


def _is_under(cell: str) -> bool:
    return not re.match(r"0*1\b|$|.*\bon\b", cell.lower())


def _is_shifted(
    table: pd.DataFrame, roles: dict[str, str], marks: dict[str, NDArray[np.int8]]
) -> NDArray[np.bool_]:
    """Find rows whose cells have slid sideways. A spreadsheet pads them to full length, so only content tells."""
    odd = {role: (mark == OTHER) | (mark >= GRADE) for role, mark in marks.items()}
    for role in set(roles) & set(_SHAPES):
        shape = re.compile(_SHAPES[role] + r"|0*([.,]0)?|na|nan|n/a|null", re.I)
        odd[role] = ~each(table[roles[role]], shape.fullmatch, bool)
    # A short row leaves the last items empty. That, or one odd cell other than the rating, may be a slip.
    if last := [is_filled(table[roles[role]]) for role in ("national_highway", "deck_type") if role in roles]:
        odd["end"] = (marks["deck"] != BLANK) & ~np.any(last, axis=0) & np.any(last)
    return np.asarray(np.sum(list(odd.values()), axis=0) + odd["deck"] > 1)


def _refuse_hidden_ratings(
    cells: Cells, roles: dict[str, str], options: headings.Options, federal: bool
) -> None:
    """Refuse a table whose ratings were not found, or its bridges would pass as never inspected."""
    if federal:
        raise InputError(f"has no deck rating (item 58). {WHOLE_BRIDGE}")
    is_timed = bool({"year", "date"} & set(roles))
    for name in _further(cells.table, roles, options):
        marks = each(cells.table[name], mark_of, np.int8)
        says_so = re.search(r"cond|rating|grade|score|insp|result", headings.words(name))
        if says_so or is_timed or (marks >= GRADE).any():
            is_rated = (marks >= 0).sum() > (marks == OTHER).sum()
            if is_rated or (says_so and is_timed):
                raise InputError(
                    f"has no column of deck ratings, unless it is '{name}'; give --rating-column or --ignore"
                )
    cells.warn("no column holds deck ratings; if one does, give --rating-column", "no_rating_column")
