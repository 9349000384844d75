"""The compiled engine: numba's view of nodes and their state, and the loop over rounds."""
