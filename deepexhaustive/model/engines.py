"""Choose an engine and a device. All run the same network, and agree up to rounding."""

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.gpu_memory import bound_pool
from deepexhaustive.model.operations import STOCK, Engine


def choose_engine(name: str | None) -> Engine:
    """The fused engine, unless `name` is "stock"."""
    if name == "stock":
        return STOCK
    if name not in (None, "fused"):
        raise Error(f"no engine is called {name!r}; choose fused or stock")
    from deepexhaustive.model.fused.engine import FUSED

    return FUSED


def use_device(device: str) -> chainer.backend.Device:
    """Make "cpu" or "gpu:N" this thread's device, and return Chainer's object for it.

    It stays so. Going back to the card that was current before would open card 0.
    """
    chosen = chainer.get_device("@numpy" if device == "cpu" else device.replace("gpu", "@cupy"))
    chosen.use()
    if isinstance(chosen, chainer.backend.GpuDevice):
        bound_pool(chosen.xp)
    return chosen
