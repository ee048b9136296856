"""From verdicts and repairs to files: tables, maps, drawings and the report."""
