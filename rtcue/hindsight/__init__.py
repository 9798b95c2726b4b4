"""Beats and bars found with hindsight: every decision may use the whole recording."""
