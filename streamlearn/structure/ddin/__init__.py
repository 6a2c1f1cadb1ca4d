"""The score-based search for a delayed dynamic influence network (Ajoodha and Rosman, 2018)."""
