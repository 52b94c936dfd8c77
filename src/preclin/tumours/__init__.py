"""What a mouse's readings mean. Growth, trial and delay ask here, so they cannot disagree."""
