"""BRIDGE.toml, which names one bridge's inputs and their options."""
