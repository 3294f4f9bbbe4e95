"""Words, parts of speech, sentences and base phrases, and their places in the text."""
