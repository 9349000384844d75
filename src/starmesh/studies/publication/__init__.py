"""A folder of published figures: writing it, redrawing it, and checking it against the code."""
