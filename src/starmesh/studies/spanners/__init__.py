"""The spanner study: sweeps over demands, sizes and sites, and the bounds beside their growth."""
