"""Saying why some grids have verdicts and no area."""

from collections.abc import Iterator, Mapping

from deckwave.echo.survey.cells import SpotCheck
from deckwave.errors import first_few
from deckwave.notices import Notice


def spot_check_notices(deck: str, grids: Mapping[str, SpotCheck], has_area: bool) -> Iterator[Notice]:
    """Yield one for each reason among a deck's `grids`. `has_area` is whether its other grids have one."""
    for reason in SpotCheck:
        if names := [name for name, its_reason in grids.items() if its_reason is reason]:
            which = "grid" if len(names) == 1 else "each of grids"
            result = "the areas leave it out" if has_area else "there are verdicts but no areas or patches"
            remedy = "check the unit, or test" if reason is SpotCheck.FAR_APART else "test"
            sentence = (
                f"{which} {first_few(names, 5)} is a spot check, as {reason}, so {result}; "
                f"for an area, {remedy} a close grid of two rows or more"
            )
            code = "single_point_grids" if reason is SpotCheck.ONE_POINT else "spot_check"
            yield Notice(sentence, code, deck=deck, grids=len(names))
