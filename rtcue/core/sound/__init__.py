"""What lights want from the sound itself: levels, drum hits, breakdowns and drops."""
