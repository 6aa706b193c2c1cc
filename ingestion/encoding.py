"""Which encoding a text is in."""

from ingestion.errors import FileError

# Left unrestricted, the detector reads Portuguese in Windows-1252 as Central European.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def detect_encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The threshold is off: ids and codes look like noise to the detector.
    match = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not (best := match.best()):
        raise FileError(
            "it is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as UTF-8 text, or declare its `encoding`."
        )
    return best.encoding
