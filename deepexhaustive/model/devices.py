from deepexhaustive.runtime.devices import choose_device

__all__ = ["choose_device"]
