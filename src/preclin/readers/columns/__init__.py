"""From a block's columns to roles, and from their cells to values."""
