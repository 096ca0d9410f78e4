"""The model of the paper, and the two engines that run it."""
