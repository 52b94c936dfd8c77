"""Dealing mice into arms on the day of enrolment."""
