import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deckwave as dw
from deckwave.echo.verdicts.interval import DeckInterval
from tests.reference import interval as oracle


def deck(logits, columns=12, **more):
    row, column = np.divmod(np.arange(len(logits)), columns)
    points = {"size": 1.0, "x_m": 0.3 * column, "y_m": 0.3 * row, "part": 0, "p_scan": expit(logits)}
    points |= {"found": np.nan, "finding_weight": 0.0, "called": logits >= 0, "doubtful": False}
    return pd.DataFrame(points | more)


def mixed(count=144, seed=0):
    return np.random.default_rng(seed).normal(-0.5, 2, count)


def with_findings(points, rows, found):
    points = points.copy()
    points.loc[rows, "found"], points.loc[rows, "finding_weight"] = found, 1.0
    return points


def width(points):
    return np.ptp(DeckInterval(points, 0.5).bounds())


@pytest.mark.parametrize(("seed", "findings"), [(0, 0), (1, 6), (2, 12)])
def test_it_agrees_with_decks_drawn_from_its_model(seed, findings):
    random = np.random.default_rng(seed)
    points = deck(mixed(seed=seed), size=random.uniform(0.5, 1.5, 144), part=np.arange(144) // 50)
    points = with_findings(points, random.choice(144, findings, False), random.integers(0, 2, findings))
    interval = DeckInterval(points, 0.45)
    lean, deck_sd = interval.outlook.lean, interval.outlook.deck_sd
    assert interval.bounds() == pytest.approx(oracle.bounds(points, 0.45, lean, deck_sd), abs=1)
    assert interval.shift_logit() == pytest.approx(oracle.shift_logit(points, 0.45, deck_sd), abs=0.02)


def test_the_order_of_the_points_does_not_matter():
    points = with_findings(deck(mixed()), [3, 50], 1.0)
    shuffled = points.sample(frac=1, random_state=0)
    assert DeckInterval(shuffled, 0.5).bounds() == pytest.approx(DeckInterval(points, 0.5).bounds())


def test_more_hits_take_out_the_chance_but_not_the_decks_own_error():
    few, many, more = (width(deck(mixed(count), columns=60)) / count for count in (30, 6000, 24_000))
    assert few > 1.2 * many
    assert more == pytest.approx(many, rel=0.05)


def test_a_sound_deck_with_stray_calls_starts_at_zero():
    points = deck(np.random.default_rng(0).normal(-2, 1, 2000), columns=40)
    low, high = DeckInterval(points, 0.5).bounds()
    assert low == 0 < points["called"].sum() < high < 200


def test_a_small_sure_patch_is_not_taken_for_strays():
    low, high = DeckInterval(deck(np.repeat([5.0, -4.0], [40, 1960]), columns=40), 0.5).bounds()
    assert 25 < low < 40 < high < 100


def test_cores_that_find_what_the_scan_missed_open_the_interval():
    points = deck(np.full(600, -3.0), columns=30)
    cored = with_findings(points, np.arange(0, 600, 53), 1.0)
    assert DeckInterval(points, 0.5).bounds()[1] < 30
    assert DeckInterval(cored, 0.5).bounds()[1] > 540


def test_a_doubtful_reference_widens_it():
    assert width(deck(mixed(), doubtful=True)) > 1.15 * width(deck(mixed()))


def test_findings_side_by_side_say_less_than_findings_far_apart():
    points = deck(np.zeros(900), columns=30)
    together, apart = ([30 * step * y + step * x for x in range(3) for y in range(3)] for step in (1, 10))
    near, far = (
        DeckInterval(with_findings(points, rows, 0.0), 0.5).shift_logit() for rows in (together, apart)
    )
    assert far < 1.3 * near < 0


def test_findings_elsewhere_on_the_deck_move_a_piece_of_it():
    points, piece = deck(mixed()), np.arange(72)
    cored = with_findings(points, np.arange(100, 144, 4), 0.0)
    assert DeckInterval(cored, 0.5).bounds(piece)[1] < DeckInterval(points, 0.5).bounds(piece)[1] - 1


def test_with_a_finding_at_every_point_nothing_is_left_to_doubt():
    points = with_findings(deck(mixed()), np.arange(144), (np.arange(144) < 30) * 1.0)
    assert DeckInterval(points, 0.5).bounds() == [30, 30]


@pytest.mark.parametrize("fault", [{"size": -1.0}, {"size": np.nan}, {"p_scan": 1.5}, {"found": 2.0}])
def test_a_point_that_cannot_be_is_refused(fault):
    with pytest.raises(dw.InputError, match="must"):
        DeckInterval(deck(mixed(), **fault), 0.5)
