"""Multifrontal elimination without subtraction."""
