"""Schur protocols in the blackboard model, where a post is read by all and counted once."""
