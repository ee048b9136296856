"""From Measurements to odds: a file a method, behind one protocol."""
