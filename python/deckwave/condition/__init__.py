"""Deck condition: what rating will each deck have in the years ahead?"""

from deckwave.condition.inventory import Inventory
from deckwave.condition.learning.evaluation import Evaluation, evaluate, train
from deckwave.condition.methods.model import Model, load
from deckwave.condition.reading import read
from deckwave.condition.results.forecast import Forecast
from deckwave.condition.simulation import simulate

__all__ = ["Evaluation", "Forecast", "Inventory", "Model", "evaluate", "load", "read", "simulate", "train"]
