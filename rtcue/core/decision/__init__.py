"""From the model's belief and the musician's controls to the beats that are given out."""
