"""pandas, Polars, Arrow and Spark."""
