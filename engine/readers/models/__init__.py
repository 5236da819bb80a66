"""ONNX and TFLite files, read into one kind of graph. Nothing in them is run."""

from ...case import limits
from ...case.errors import CaseError
from .graph import Graph

_OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive, as PyTorch, Keras and NumPy save",
    b"\x89HDF": "an HDF5 file, as Keras saves",
    b"\x80": "a Python pickle",
    b"version https://git-lfs": "a Git LFS pointer, and `git lfs pull` fetches the real file",
}


def read_model(data: bytes) -> Graph:
    """The content tells the format; the file's name plays no part."""
    limits.MODEL_BYTES.check(len(data), "The model")
    if data[4:8] == b"TFL3":
        from .tflite_file import read_tflite

        return read_tflite(data)
    # ONNX has no signature, but protobuf writes its first field, the IR version, first.
    if data.startswith(b"\x08"):
        from .onnx_file import read_onnx

        return read_onnx(data)
    if not data:
        raise CaseError("The file is empty.")
    seen = [f": it is {kind}" for start, kind in _OTHER_KINDS.items() if data.startswith(start)]
    raise CaseError(f"This is not an ONNX or TFLite model{''.join(seen)}.")
