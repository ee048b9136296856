"""The default method: a state-space model of one gauge, and what it says of growth."""
