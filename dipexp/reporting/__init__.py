"""Tables, plots and the report of a sweep, from its folder alone."""
