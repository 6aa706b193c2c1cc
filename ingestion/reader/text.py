"""Bytes in any supported encoding to blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np

from ingestion.errors import FileError
from ingestion.files import disguise

BLOCK_BYTES = 1 << 20
# Left unrestricted, the detector reads Portuguese in Windows-1252 as Central European.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def utf8_blocks(stream: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    """Yield the text with no byte-order mark. A block never ends inside a character."""
    decoder = None
    lines = 1
    for number, block in enumerate(_blocks(stream)):
        if number == 0 and (cause := disguise(block[:512])):
            raise FileError(f"{cause}. Replace it with the real file.")
        # ASCII reads the same in every candidate, so the first other block is the evidence.
        if decoder is None and (encoding or not block.isascii()):
            encoding = encoding or _detect(block)
            decoder = codecs.getincrementaldecoder(encoding)()
        if decoder:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                line = lines + block.count(b"\n", 0, getattr(error, "start", 0))
                raise FileError(
                    f"line {line} is not {decoder_name(encoding)} like the text before it. "
                    "Save the file as UTF-8, or declare its `encoding`."
                ) from error
            block = block if encoding == "utf_8" else text.encode()
        lines += count_byte(block, b"\n")
        yield block.removeprefix(codecs.BOM_UTF8) if number == 0 else block


def count_byte(text: bytes, byte: bytes) -> int:
    """Three times as fast as `bytes.count`, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))


def decoder_name(encoding: str | None) -> str:
    return codecs.lookup(encoding or "utf-8").name.upper()


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while block := stream.read(BLOCK_BYTES):
        while block[-1] >= 0x80 and len(block) < 2 * BLOCK_BYTES and (more := stream.read(2)):
            block += more
        yield block
    yield b""


def _detect(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The threshold is off: ids and codes look like noise to the detector.
    match = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not (best := match.best()):
        raise FileError(
            "it is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as UTF-8 text, or declare its `encoding`."
        )
    return best.encoding
