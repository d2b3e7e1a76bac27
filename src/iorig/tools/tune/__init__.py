"""`iorig tune`: races a recipe's settings, confirms the winner, and writes it as a script."""
