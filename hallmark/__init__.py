"""Runs each source from raw files to published marts."""
