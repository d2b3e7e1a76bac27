"""IO500's results, from the shell script of 2017 to today's program."""
