"""Zero pronouns that an English translation reveals: as a list, and as labels to learn from."""
