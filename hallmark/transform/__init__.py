"""Drives dbt, which does all the building and testing."""
