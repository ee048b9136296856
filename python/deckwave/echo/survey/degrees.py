"""Places from a table's latitude and longitude, as metres east and north."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.survey.cells import MOST_REPEATS
from deckwave.errors import InputError
from deckwave.io.tables import headings
from deckwave.io.tables.table import Table

_AROUND = r"(?:gps|gnss|wgs84)?(?:{})(?:in)?(?:deg|degrees|dd|decimaldegrees)?(?:wgs84)?"
_ANGLES = {"latitude": ("lat|latitude", 90), "longitude": ("lon|long|lng|longitude", 180)}


def read_degrees(table: Table) -> NDArray[np.float64] | None:
    """Return (rows, 2) of latitude and longitude, or None unless the table has both."""
    columns = []
    for name, (spellings, _) in _ANGLES.items():
        pattern = re.compile(_AROUND.format(spellings))
        found = [at for at, heading in enumerate(table.headings) if pattern.fullmatch(headings.key(heading))]
        if len(found) > 1:
            raise InputError(f"line {table.heading_line}: two columns give the {name}; remove or rename one")
        columns += found
    if len(columns) < 2:
        return None
    try:
        numbers = table.numbers(columns)
    except InputError as error:
        raise InputError(f"{error}; give decimal degrees, with a minus sign for south and west") from None
    for column, (name, (_, most_deg)) in zip(columns, _ANGLES.items(), strict=True):
        if (wrong := np.abs(numbers[column]) > most_deg).any():
            cause = f"is no {name}; give decimal degrees from -{most_deg} to {most_deg}"
            raise table.error(int(wrong.argmax()), column, cause)
    places_deg = np.column_stack([numbers[column] for column in columns])
    if (lone := np.isnan(places_deg).sum(axis=1) == 1).any():
        line = table.lines[int(lone.argmax())]
        raise InputError(f"line {line}: has only one coordinate; give both, or leave both empty")
    return None if np.isnan(places_deg).all() else places_deg


def too_coarse(places_deg: NDArray[Any]) -> bool:
    """Return whether many hits share a place for want of decimals, or because it is the bridge's own."""
    placed = pd.DataFrame(places_deg).dropna()
    distinct = placed.drop_duplicates().to_numpy()
    is_rounded = np.allclose(distinct, distinct.round(5), rtol=0, atol=1e-10)  # to about a metre
    return len(placed) > MOST_REPEATS and (
        len(distinct) == 1 or (is_rounded and len(distinct) < 0.8 * len(placed))
    )


def east_and_north_m(places_deg: NDArray[Any], origins_deg: NDArray[Any]) -> NDArray[np.float64]:
    """Return each place on the plane that touches WGS 84 at its origin: within 5 mm of the geodesic at 10 km."""
    from geographiclib.constants import Constants

    squared_eccentricity = Constants.WGS84_f * (2 - Constants.WGS84_f)

    def from_axis_and_equator_m(latitude: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        normal_m = Constants.WGS84_a / np.sqrt(1 - squared_eccentricity * np.sin(latitude) ** 2)
        return normal_m * np.cos(latitude), normal_m * (1 - squared_eccentricity) * np.sin(latitude)

    latitude, first = np.radians(places_deg[:, 0]), np.radians(origins_deg[:, 0])
    turn = np.radians(places_deg[:, 1] - origins_deg[:, 1])
    (out_m, up_m), (first_out_m, first_up_m) = map(from_axis_and_equator_m, (latitude, first))
    north_m = (up_m - first_up_m) * np.cos(first) - (out_m * np.cos(turn) - first_out_m) * np.sin(first)
    return np.asarray(np.column_stack([out_m * np.sin(turn), north_m]).round(4) + 0.0)  # never minus zero
