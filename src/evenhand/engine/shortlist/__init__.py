"""The exact search of a large catalogue: sweep in float32, then decide among the finalists."""
