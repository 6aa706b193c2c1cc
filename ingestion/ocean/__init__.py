"""The ocean source: ship positions, port lists, trade priors and a forwarder's own files."""
