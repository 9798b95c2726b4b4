"""Measuring how late an input hears a click."""
