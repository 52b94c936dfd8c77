"""Numbers in words, and the charts that recur, as data."""
