"""Crack gauges: is the crack growing, and when may it reach its limit?"""

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.reading.files import read
from deckwave.cracks.results.backtesting import Backtest, backtest
from deckwave.cracks.results.fitting import Fit, fit
from deckwave.cracks.results.forecast import Forecast
from deckwave.cracks.simulation import simulate

__all__ = ["Backtest", "Fit", "Forecast", "Gauge", "backtest", "fit", "read", "simulate"]
