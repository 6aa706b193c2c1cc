"""Writes a user's project for them: `hallmark init` and `hallmark add`."""
