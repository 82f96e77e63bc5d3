"""What PopART also offers as `popart.session`."""

from ._errors import OutOfMemoryException as OutOfMemoryException
from ._sessions import InferenceSession as InferenceSession, TrainingSession as TrainingSession
