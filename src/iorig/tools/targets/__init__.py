"""`--targets FILE`: a contract's figures, read from a spreadsheet and tied to a plan."""
