"""Online cue selection and the k-NN vote, after Gouyon et al. (2006)."""
