"""The tracker on recordings: replay, scores and jobs over folders."""
