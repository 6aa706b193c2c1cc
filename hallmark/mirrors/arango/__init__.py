"""The ocean marts as the named graph `ocean_network` in ArangoDB."""
