"""A bounded look at a plan: the cells in view, who reads whom, and the arithmetic in words."""
