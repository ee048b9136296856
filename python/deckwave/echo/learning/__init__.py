"""Training methods on labelled surveys, and testing them on decks held out."""
