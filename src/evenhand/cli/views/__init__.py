"""Results as the terminal shows them. The commands parse and call; these only print."""
