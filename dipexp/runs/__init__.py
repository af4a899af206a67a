"""One run: its folder, what makes it the same experiment, and what it tells the user."""
