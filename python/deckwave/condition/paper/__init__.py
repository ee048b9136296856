"""The deck paper's method: grade probabilities over service life, from design and environment alone."""
