"""The two forms of these tests: a short one, and with HALLMARK_SOAK=1 a long one."""

import os

import pytest

IS_SOAK = os.environ.get("HALLMARK_SOAK") == "1"
SEED = int(os.environ.get("HALLMARK_SEED", "1"))

soak_only = pytest.mark.skipif(not IS_SOAK, reason="only the long form: `make soak`")


def cases(short, long):
    """The first in both forms, and the others in the long one too."""
    return short + long if IS_SOAK else short


def rounds(short, long):
    """HALLMARK_SOAK_SHARE=0.1 takes a tenth of the long form's."""
    share = float(os.environ.get("HALLMARK_SOAK_SHARE", "1"))
    return max(short, round(long * share)) if IS_SOAK else short
