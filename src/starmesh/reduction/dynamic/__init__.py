"""A Schur complement that stays within ε while edges change. docs/dynamic.md has the argument."""
