"""Elastic waves in a struck plate, and surveys made of them."""
