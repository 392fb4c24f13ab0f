"""Months of nights: Parquet tables of every published night, which DuckDB queries in place."""
