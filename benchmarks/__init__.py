"""Run each as a module from the project's root: `.venv/bin/python -m benchmarks.olist --help`."""
