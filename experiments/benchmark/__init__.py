"""`make bench`: speed and memory on real GENIA, as ratios within one run."""
