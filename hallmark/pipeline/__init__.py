"""The steps of a run, and what can be asked and done about a source afterwards."""
