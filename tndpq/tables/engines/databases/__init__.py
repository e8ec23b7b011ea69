"""SQLite, DuckDB, PostgreSQL and Ibis."""
