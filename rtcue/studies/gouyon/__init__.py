"""Gouyon, Widmer, Serra and Flexer (2006), "Acoustic Cues to Beat Induction", repeated."""
