"""Forecasts and evaluations as the user gets them: tables, summaries, notices, pictures and files."""
