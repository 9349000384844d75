"""The experiment on graphs that change."""
