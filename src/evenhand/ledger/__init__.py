"""What groups chose, who gave way and what people rated since the fit, in external ids."""
