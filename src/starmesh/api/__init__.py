"""The functions that `starmesh` exports. They take users' graphs and keep their labels."""
