"""Finding the sentences that translate each other, in documents and in long pairs."""
