"""A running study: which mice need a look."""
