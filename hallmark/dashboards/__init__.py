"""Dashboards are written once, as YAML, and shown in two ways: as one HTML file and in Metabase."""
