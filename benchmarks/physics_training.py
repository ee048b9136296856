"""Training `physics` whole, network and all, where `deckwave echo train` keeps the shipped network."""

from dataclasses import replace
from functools import cache

from deckwave.echo.learning import physics_fit
from deckwave.echo.learning.learners import LEARNERS
from deckwave.echo.learning.physics_network import measured_decks, train_network
from deckwave.echo.learning.plate_library import plate_library

library = cache(plate_library)


@cache
def simulated_decks():
    return measured_decks(library())


def physics_learner():
    def fit(real, seed):
        layers = train_network(simulated_decks(), real, seed)
        return physics_fit.fit(real, seed, physics_fit.calibrated_network(layers, real))

    return replace(LEARNERS["physics"], fit=fit)
