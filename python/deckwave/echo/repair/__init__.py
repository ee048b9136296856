"""From verdicts to repair work: areas, patches, findings, and change between scans."""
