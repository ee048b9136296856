"""A condition model: its file, and the chance of each level that it gives a deck in each year ahead."""

from __future__ import annotations

import json
from collections.abc import Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.inventory import GRADES, Inventory
from deckwave.condition.methods import baselines
from deckwave.condition.methods.encoding import Encoder
from deckwave.condition.methods.history import STEPS, with_rating
from deckwave.condition.paper.grades import step_of
from deckwave.condition.reading import Paths, as_inventory
from deckwave.condition.scale import Scale
from deckwave.errors import InputError, ModelError
from deckwave.models.file import ModelFile, naming_model
from deckwave.models.session import open_portable_session
from deckwave.progress import Progress, no_progress

if TYPE_CHECKING:
    from deckwave.condition.results.forecast import Forecast

TASK, FRONT_END_VERSION = "condition", 1
DEFAULT_METHOD, PAPER, MARKOV, AGE_ONLY = METHODS = ("hazard", "paper-lstm", "markov", "age-only")
AS_MAINTAINED, DO_NOTHING = SCENARIOS = ("as-maintained", "do-nothing")
Chances = NDArray[np.float32]
_MOST_STATES_MIXED = 8


def self_test_inputs(method: str, levels: int, width: int) -> dict[str, NDArray[Any]]:
    factors = {"factors": np.sin(np.arange(width, dtype=np.float32))[None]}
    chain = {"start": np.eye(levels, dtype=np.float32)[[levels - 3]], "repairs": np.ones(levels, np.float32)}
    ages = {"ages": np.arange(STEPS, dtype=np.int64)[None]}
    inputs: dict[str, dict[str, Any]] = {
        DEFAULT_METHOD: factors | chain,
        PAPER: factors,
        MARKOV: chain,
        AGE_ONLY: ages,
    }
    return inputs[method]


class Model:
    """Forecasts deck ratings. `load` and `train` make one."""

    def __init__(self, file: ModelFile, device: str = "auto") -> None:
        self._file = file
        with naming_model(file.name):
            file.check_task(TASK)
            metadata, self.method = file.metadata, file.metadata["method"]
            if self.method not in METHODS or metadata.get("front_end_version") != str(FRONT_END_VERSION):
                raise ModelError(
                    "its method or the version of its factors is not one of this release's; upgrade deckwave"
                )
            self._session = open_portable_session(file.content, device)
            try:
                front = json.loads(metadata["factors"])
                self.scale = Scale(front["scale"], tuple(front["cuts"]))
                self._encoder, self._by_age = (
                    Encoder(front["encoder"]),
                    np.array(front["levels_by_age"], np.float32),
                )
                inputs = self_test_inputs(self.method, self.scale.levels, self._encoder.width)
                agrees = np.allclose(
                    self._run(inputs)[0, -1], file.core.numbers("self_test_output"), atol=1e-4
                )
            except (LookupError, TypeError, ValueError, RuntimeError) as error:
                raise ModelError(f"it is damaged ({error})") from None
            if not agrees:
                raise ModelError("it is damaged: it fails its self-test")
        self.runtime = self._session.description

    def describe(self) -> dict[str, Any]:
        """Return the model's card: its data, held-out figures and limits."""
        return self._file.describe()

    def save(self, path: str | PathLike[str]) -> None:
        self._file.save(Path(path))

    def forecast(
        self,
        inventory: Inventory | Paths,
        years: int = 10,
        *,
        scenario: str = AS_MAINTAINED,
        bridges: Sequence[str] = (),
        progress: Progress = no_progress,
    ) -> Forecast:
        """Forecast every bridge still listed, or just `bridges`, for 1 to 30 years from the latest file's."""
        from deckwave.condition.results.forecasting import forecast

        return forecast(self, as_inventory(inventory), years, scenario, bridges, progress)

    def _for_scale_of(self, inventory: Inventory) -> Model:
        """Return the model as it serves an inventory. An agency's own D is poor, whatever ratings stood for it."""
        if not self.scale.takes(inventory.scale) and inventory.rows["deck"].notna().any():
            other = f", or go by age alone with --model {PAPER}" if inventory.scale == GRADES else ""
            raise InputError(
                f"these decks are rated {inventory.scale} and the model forecasts {self.scale.name}; "
                f"train one on them with: deckwave condition train{other}"
            )
        served = copy(self)
        if inventory.scale == self.scale.name:
            served.scale = Scale(inventory.scale)
        return served

    def _run(self, inputs: dict[str, NDArray[Any]]) -> Chances:
        return next(iter(self._session.run(inputs).values()))

    def _grades_over_life(self, table: pd.DataFrame) -> Chances:
        """Return the paper's (bridges, 11 steps, 5 grades from A)."""
        return self._run({"factors": self._encoder.encode(table)})

    def _chances(self, table: pd.DataFrame, scenario: str = AS_MAINTAINED) -> Chances:
        """Return (bridges, STEPS, levels) for the years after each row of `history.with_history`."""
        repairs = np.full(self.scale.levels, scenario == AS_MAINTAINED, np.float32)
        return (
            self._by_chain(table, repairs)
            if self.method in (DEFAULT_METHOD, MARKOV)
            else self._from_age(table, scenario)
        )

    def _poor_by(self, table: pd.DataFrame, chances: Chances, scenario: str) -> Chances:
        """Return the chance (bridges, STEPS) that a deck has been poor by each year, whatever is done after."""
        poor = self.scale.poor_levels
        if scenario == AS_MAINTAINED and self.method in (DEFAULT_METHOD, MARKOV):
            chances = self._by_chain(table, (np.arange(self.scale.levels) >= poor).astype(np.float32))
        reached = np.maximum.accumulate(
            chances @ (np.arange(self.scale.levels) < poor).astype(np.float32), axis=1
        )
        reached[table["deck"].to_numpy() < poor] = 1
        return np.minimum(reached, 1)

    def _starting_chances(self, table: pd.DataFrame) -> Chances:
        """Return (bridges, levels) in each row's own year: its rating, or without one what is usual at its age."""
        level = table["deck"].to_numpy()
        usual = self._by_age[baselines.age_rows(table["deck_age"].to_numpy())]
        return np.where(
            np.isnan(level)[:, None], usual, level[:, None] == np.arange(self.scale.levels)
        ).astype(np.float32)

    def _by_chain(self, table: pd.DataFrame, repairs: NDArray[np.float32]) -> Chances:
        def run(rated: pd.DataFrame) -> Chances:
            inputs = {"start": self._starting_chances(rated), "repairs": repairs}
            if self.method == MARKOV:
                return self._run(inputs)
            return self._over_states(inputs | {"factors": self._encoder.encode(rated)}, rated)

        unrated = table["deck"].isna().to_numpy()
        if not unrated.any():
            return run(table)
        chances = np.zeros((len(table), STEPS, self.scale.levels), np.float32)
        if not unrated.all():
            chances[~unrated] = run(table[~unrated])
        for level, shares in enumerate(self._starting_chances(table[unrated]).T):
            chances[unrated] += shares[:, None, None] * run(
                with_rating(table[unrated].assign(deck=float(level)))
            )
        return chances

    def _over_states(self, inputs: dict[str, NDArray[Any]], table: pd.DataFrame) -> Chances:
        """Run the network. A bridge of an unseen state is forecast as if it might be in any of those seen.

        States differ more than factors do, so taking it for an average state would be far too sure.
        """
        if (
            "state" not in self._encoder.factors
            or not (unseen := self._encoder.unusable(table, "state")).any()
        ):
            return self._run(inputs)
        states = self._encoder.factors["state"]["categories"]
        states = states[:: -(-len(states) // _MOST_STATES_MIXED)]
        total = np.zeros((len(table), STEPS, self.scale.levels), np.float32)
        columns = self._encoder.columns["state"]
        for encoded in self._encoder.encode(pd.DataFrame({"state": states})):
            inputs["factors"][unseen, columns] = encoded[columns]
            total += self._run(inputs)
        total /= len(states)
        return total

    def _from_age(self, table: pd.DataFrame, scenario: str) -> Chances:
        ages = table["deck_age"].to_numpy(np.float64)[:, None] + np.arange(1, STEPS + 1)
        if self.method == AGE_ONLY:
            chances = self._run({"ages": baselines.age_rows(ages)})
        else:
            steps = step_of(np.nan_to_num(ages, nan=baselines.OLDEST_YEARS))
            chances = np.take_along_axis(self._grades_over_life(table)[..., ::-1], steps[..., None], axis=1)
        if scenario == AS_MAINTAINED:
            return chances
        # These methods know no repairs to leave out, so the chance of a level or worse is just never let fall.
        or_worse = np.maximum(
            chances.cumsum(axis=2),
            (table["deck"].to_numpy()[:, None] <= np.arange(self.scale.levels))[:, None],
        )
        return np.diff(np.maximum.accumulate(or_worse, axis=1), axis=2, prepend=np.float32(0))


def load(model: str | PathLike[str] = DEFAULT_METHOD, *, device: str = "auto") -> Model:
    """Return a shipped model by its method's name, or a model from its `.onnx` file."""
    return Model(ModelFile.open(model if isinstance(model, str) else Path(model), task=TASK), device)
