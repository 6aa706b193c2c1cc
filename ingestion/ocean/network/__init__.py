"""Sea routing on real shipping lanes: for one question, and in bulk for the warehouse."""
