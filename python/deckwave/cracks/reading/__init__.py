"""From loggers' exports and hand-kept sheets to gauges."""
