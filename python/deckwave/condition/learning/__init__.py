"""Training a method on an inventory, and scoring it on ratings that it never saw."""
