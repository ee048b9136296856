"""A network's loss in each epoch, as a picture."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckwave.plots import new_figure


def draw_losses(losses: dict[str, list[float]], title: str) -> Figure:
    figure = new_figure(6.4, 4)
    axes = figure.subplots()
    for name, values in losses.items():
        if values:
            axes.plot(range(1, len(values) + 1), values, marker=".", label=f"{name.replace('_', '-')} hits")
    axes.axhline(math.log(2), color="grey", linestyle=":", label="guessing")
    axes.set(title=title, xlabel="epoch", ylabel="class-balanced cross-entropy", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
    return figure
