"""YouTube: a daily snapshot of every video of some channels."""
