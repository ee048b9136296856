"""From records to Measurements."""
