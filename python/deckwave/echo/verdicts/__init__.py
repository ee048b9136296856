"""From odds to Verdicts: sound references, neighbours and totals."""
