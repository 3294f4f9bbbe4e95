"""Documents and corpora in the KNP format."""
