"""brat's standoff: mentions in NAME.ann, their text in NAME.txt. A corpus is a folder of pairs."""
