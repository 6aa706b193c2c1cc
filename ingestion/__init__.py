"""The outside world to bronze: downloaders, the file reader and the COPY loader."""

import os

# Read when the libraries are first imported. The loader does no linear algebra, so OpenBLAS's
# threads would only spin, and Arrow's own allocator is slower and larger on short-lived blocks.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
