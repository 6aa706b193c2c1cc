"""The outside world to bronze: downloaders, the file reader and the COPY loader."""
