"""The methods: how each turns what is known of a deck into the chance of each rating in the years ahead."""

DEFAULT_METHOD, PAPER, MARKOV, AGE_ONLY = METHODS = ("hazard", "paper-lstm", "markov", "age-only")
AS_MAINTAINED, DO_NOTHING = SCENARIOS = ("as-maintained", "do-nothing")
