"""Building blocks that need only torch."""
