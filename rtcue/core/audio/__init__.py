"""From a caller's blocks to mono hops at the engine's sample rate."""
