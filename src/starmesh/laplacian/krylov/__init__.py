"""The parts of the block solver: vector arithmetic, preconditioners, the iteration, its bound."""
