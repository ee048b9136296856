"""Forecasts and backtests of gauges: their summaries, tables, plots and files."""
