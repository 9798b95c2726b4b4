"""The live path: capture, the analysis and output loops, and `Live` and `DryRun`, which run it."""
