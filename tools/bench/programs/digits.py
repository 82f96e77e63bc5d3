"""Trains a model for some epochs, a batch in each step, as digits.mjs does."""

import sys

import numpy as np

import popart

model, folder, epochs, bound = sys.argv[1:]
images = np.fromfile(f"{folder}/x", np.float32).reshape(-1, 32, 1, 8, 8)
labels = np.fromfile(f"{folder}/label", np.int64).reshape(-1, 32)
session = popart.TrainingSession(
    fnModel=model,
    dataFlow=popart.DataFlow(1, ["loss", "logits"]),
    loss="loss",
    optimizer=popart.SGD({"defaultLearningRate": (0.02, True), "defaultMomentum": (0.9, True)}),
    deviceInfo=popart.DeviceManager().acquireAvailableDevice(1),
)
session.prepareDevice()
session.weightsFromHost()
anchors = session.initAnchorArrays()
for _ in range(int(epochs)):
    total = 0.0
    for x, label in zip(images, labels):
        session.run(popart.PyStepIO({"x": x, "label": label}, anchors))
        total += float(anchors["loss"])
if not total / len(images) < float(bound):
    sys.exit(f"The last epoch's mean loss is {total / len(images)}.")
