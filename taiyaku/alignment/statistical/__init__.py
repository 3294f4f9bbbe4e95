"""Statistical word alignment: IBM Models 1 and 2, and an HMM trained by agreement."""
