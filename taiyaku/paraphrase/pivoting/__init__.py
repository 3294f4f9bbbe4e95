"""Making a dictionary: the recipes, the stages in order, and the two engines that run them."""
