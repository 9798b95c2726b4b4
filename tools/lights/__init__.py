"""Training and measuring what rtcue hears for lights: drum hits, breakdowns and drops."""
