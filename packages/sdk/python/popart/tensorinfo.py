"""What PopART also offers as `popart.tensorinfo`."""

from ._tensors import TensorInfo as TensorInfo
