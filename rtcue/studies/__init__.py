"""The two published studies, and the report page that they share."""
