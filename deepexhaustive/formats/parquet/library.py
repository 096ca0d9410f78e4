"""PyArrow is an extra."""

from importlib import import_module

from deepexhaustive.formats.common.input_file import Malformed


def require_pyarrow(purpose: str) -> None:
    try:
        import_module("pyarrow.parquet")
    except ImportError as error:
        raise Malformed(f"{purpose} Parquet needs PyArrow: pip install pyarrow") from error
