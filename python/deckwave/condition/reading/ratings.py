"""One file's cells as rated rows: each gets a bridge, a year and a level, or a reason to be left out."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.inventory import CODES, COMPONENTS, GRADES, RATINGS
from deckwave.condition.reading import codes, factors, headings, layouts, marks, years
from deckwave.condition.reading.cells import QUOTES, SPACE, Cells, each, is_filled, paste, recode
from deckwave.condition.reading.ids import ids_of
from deckwave.condition.reading.marks import BLANK, GRADE, NOT_APPLICABLE, OTHER
from deckwave.errors import InputError
from deckwave.notices import Notice

REASONS = (
    "damaged row",
    "route under a bridge",
    "no bridge id",
    "id rounded by a spreadsheet",
    "another element than the deck",
    "no deck",
    "not a rating",
    "no deck rating",
    "no year",
    "repeats a bridge and year",
    "factors joined to the bridge's inspections",
)
DAMAGED, UNDER, NO_ID, ROUNDED, ELEMENT, NO_DECK, UNREADABLE, NO_RATING, NO_YEAR, REPEATED, MERGED = range(11)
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
    if not (federal := cells.federal):
        absent = set(map(headings.words, options.ignore)) - set(map(headings.words, cells.table))
        for name in sorted(absent):
            sentence = f"it has no column '{name}' to ignore; check --ignore"
            cells.warn(sentence, "nothing_to_ignore", column=name)
        layouts.lengthen(cells, options)
    table = cells.table
    roles = cells.roles = headings.roles(list(table), options)
    if not federal:
        layouts.fill_down(cells)
        layouts.refuse_doubtful(cells, options)
    if "deck" not in roles:
        _refuse_hidden_ratings(cells, options)
    state = recode(cells.column("state"), codes.state) if "state" in roles else None
    if state is not None and not federal and state[is_filled(cells.column("state"))].isna().any():
        state = None
        del roles["state"]
    own_ids = ids_of(cells)
    ids = own_ids.astype("category") if state is None else paste(state, "-", own_ids)
    said = {role: marks.of_column(cells, role) for role in ("deck", *COMPONENTS, "culvert")}
    deck, no_id = said["deck"], ids.isna().to_numpy()
    scale = RATINGS if federal else marks.scale_of(cells, np.where(no_id, BLANK, deck))
    year, days, built = years.of_rows(cells, ids, deck == BLANK, path, options, is_alone, scale is not None)

    if not federal:
        layouts.merge_dated(cells, _further(cells, options), year)
        merged = headings.roles(list(table), replace(options, rating_column=roles.get("deck")))
        roles = cells.roles = merged | roles
        if state is None:
            roles.pop("state", None)
    columns = {"bridge_id": ids, "year": year}
    for role in ("deck", *(role for role in COMPONENTS if role in roles)):
        level = marks.of_column(cells, role) - (GRADE if scale == GRADES else 0)
        columns[role] = np.where((level >= 0) & (level < GRADE), level, np.nan).astype(np.float32)
    columns |= factors.standard(cells, state)
    if built is not None:
        columns["year_built"] = built
    own, dated = factors.own(cells, _further(cells, options))
    rows = pd.DataFrame(columns | own, index=table.index, copy=False)

    under = each(cells.column("record_type"), _is_under, bool) if "record_type" in roles else False
    others_rated = np.any([said[role] >= 0 for role in COMPONENTS], axis=0)
    faults = {
        DAMAGED: federal and _is_shifted(cells, said) | (no_id & own_ids.notna().to_numpy()),
        UNDER: under,
        NO_ID: no_id,
        ROUNDED: own_ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+", na=False).to_numpy(bool),
        ELEMENT: _is_another_element(cells),
        NO_DECK: (deck == NOT_APPLICABLE) | ((deck == BLANK) & (said["culvert"] >= 0)),
        UNREADABLE: deck == OTHER,
        NO_RATING: (deck == BLANK) & (federal | (others_rated & ("deck" in roles))),
        NO_YEAR: np.isnan(year),
    }
    masks = [np.broadcast_to(mask, len(rows)) for mask in faults.values()]
    reasons = np.select(masks, list(faults), -1).astype(np.int8)
    has_no_decks = federal and np.isin(reasons, [NO_DECK, UNDER]).all()
    if (reasons >= 0).all() and not has_no_decks:
        raise InputError(
            f"has no row that can be used; line {table.index[0]}: {REASONS[reasons[0]]}; check its columns"
        )
    if not federal and scale:
        _keep_worst_of_a_day(cells, rows, days, reasons)
        _warn_of_doubtful_ratings(cells, rows, deck, reasons)
    broken = {
        line: "-".join(filter(None, (codes.state(place), bridge.strip(SPACE + QUOTES))))
        for line, (place, bridge) in cells.broken.items()
    }
    is_listing = not scale and not cells.headings_of(*headings.TIMES)
    return Part(rows, reasons, days, broken, scale, dated, federal, is_listing, cells.notices)


def _is_another_element(cells: Cells) -> NDArray[np.bool_] | bool:
    if "element" not in cells.roles:
        return False
    column = cells.column("element")
    is_deck = each(column, re.compile("deck|slab", re.I).search, bool)
    return np.asarray(is_filled(column) & ~is_deck & is_deck.any())


def _keep_worst_of_a_day(
    cells: Cells, rows: pd.DataFrame, days: NDArray[np.int16], reasons: NDArray[np.int8]
) -> None:
    """Spans rated apart have no order in time, and the last line would hide a bad one."""
    deck = rows["deck"].where(reasons < 0)
    is_better = deck > deck.groupby([rows["bridge_id"], rows["year"], days], observed=True).transform("min")
    if is_better.any():
        reasons[is_better] = REPEATED
        line = int(is_better.idxmax())
        sentence = f"where a bridge has several ratings of one date, as on line {line}, the worst is kept"
        cells.warn(sentence, "worst_rating_kept", line=line)


def _warn_of_doubtful_ratings(
    cells: Cells, rows: pd.DataFrame, deck: NDArray[np.int8], reasons: NDArray[np.int8]
) -> None:
    last_rated = rows["year"].where((reasons < 0) & (deck >= 0)).groupby(rows["bridge_id"], observed=True)
    is_after = (rows["year"] > last_rated.transform("max")).to_numpy()
    lost = "so its bridge is forecast from another rating or not at all"
    gone = "says that a rated deck has gone; if so, remove its earlier rows"
    for code, is_doubtful, cause in (
        ("not_a_rating", reasons == UNREADABLE, f"is no rating from 0 to 9 or A to E, {lost}"),
        ("no_bridge_id", (reasons == NO_ID) & (deck >= 0), f"has no bridge id, {lost}"),
        ("no_year", reasons == NO_YEAR, f"has no readable year, {lost}"),
        ("deck_gone", (deck == NOT_APPLICABLE) & is_after, gone),
        ("rated_zero", deck == 0, "is taken for a failed deck; leave it empty if it means never inspected"),
    ):
        if len(found := cells.column("deck")[is_doubtful]):
            more = f" (and {len(found) - 1:,} more)" if len(found) > 1 else ""
            cells.warn(f"line {found.index[0]}{more}: '{found.iloc[0][:40]}' {cause}", code, count=len(found))


def _further(cells: Cells, options: headings.Options) -> list[str]:
    """Return the headings that may be factors. An agency's own words for a standard code are one too."""
    used = cells.headings_of(*(role for role in cells.roles if role not in CODES), "national_highway")
    return [name for name in cells.table if name not in used and not options.ignores(name)]


def _is_under(cell: str) -> bool:
    return not re.match(r"0*1\b|$|.*\bon\b", cell.lower())


def _is_shifted(cells: Cells, said: dict[str, NDArray[np.int8]]) -> NDArray[np.bool_]:
    """Find rows whose cells have slid sideways. A spreadsheet pads them to full length, so only content tells."""
    odd = {role: (mark == OTHER) | (mark >= GRADE) for role, mark in said.items()}
    for role in set(cells.roles) & set(_SHAPES):
        shape = re.compile(_SHAPES[role] + r"|0*([.,]0)?|na|nan|n/a|null", re.I)
        odd[role] = ~each(cells.column(role), shape.fullmatch, bool)
    # A short row leaves the last items empty. That, or one odd cell other than the rating, may be a slip.
    if last := [is_filled(cells.table[name]) for name in cells.headings_of("national_highway", "deck_type")]:
        odd["end"] = (said["deck"] != BLANK) & ~np.any(last, axis=0) & np.any(last)
    return np.asarray(np.sum(list(odd.values()), axis=0) + odd["deck"] > 1)


def _refuse_hidden_ratings(cells: Cells, options: headings.Options) -> None:
    """Refuse a table whose ratings were not found, or its bridges would pass as never inspected."""
    if cells.federal:
        raise InputError(f"has no deck rating (item 58). {marks.WHOLE_BRIDGE}")
    is_timed = bool(cells.headings_of("year", "date"))
    for name in _further(cells, options):
        said = each(cells.table[name], marks.mark_of, np.int8)
        says_so = re.search(r"cond|rating|grade|score|insp|result", headings.words(name))
        if says_so or is_timed or (said >= GRADE).any():
            is_rated = (said >= 0).sum() > (said == OTHER).sum()
            if is_rated or (says_so and is_timed):
                raise InputError(
                    f"has no column of deck ratings, unless it is '{name}'; give --rating-column or --ignore"
                )
    cells.warn("no column holds deck ratings; if one does, give --rating-column", "no_rating_column")
