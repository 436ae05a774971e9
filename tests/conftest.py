import pytest

from support import llvm


@pytest.fixture
def compiled(tmp_path):
    """From C to a file of LLVM IR."""

    def compiled(text, *flags):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.ll"
        options = ("--target=x86_64-linux-gnu", "-march=haswell", "-S", "-emit-llvm", *flags)
        llvm("clang", *options, "-xc", "-", "-o", path, text=text)
        return path

    return compiled
