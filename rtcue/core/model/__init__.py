"""The belief about the music: features, the network, the tempo and phase filter, and the bar."""
