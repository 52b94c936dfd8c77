"""From sheets to blocks, and from each block to its labels, times and readings."""
