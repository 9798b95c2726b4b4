"""The retrieval experiments of Scaringella (ISMIR 2008), on the features in `rtcue.similar`."""
