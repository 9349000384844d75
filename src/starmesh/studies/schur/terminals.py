"""How many terminals a rate stands for."""


def terminal_count(n: int, rate: float) -> int:
    """floor(rate·n), where 0.29 of 100 is 29 and not 28."""
    return int(round(rate * n, 6))
