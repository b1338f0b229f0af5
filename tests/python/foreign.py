import numpy as np


class Foreign:
    """Another library's array."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return type(self)

    @staticmethod
    def from_dlpack(array):
        return Foreign(np.from_dlpack(array))
