"""Groups raw cells, and gives them no meaning."""
