"""The spanners of Zhu, Liu and Bi (ICML 2021)."""
