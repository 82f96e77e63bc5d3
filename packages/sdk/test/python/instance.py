"""Trains one step as an instance of a job, and prints the weight."""

import sys

import numpy as np
from models import linear, step, weight

import popart
import popdist
import popdist.popart

popdist.init()
if sys.argv[1:] == ["fail"] and popdist.getInstanceIndex() == 1:
    raise RuntimeError("instance 1 fails")
if sys.argv[1:] == ["leave"] and popdist.getInstanceIndex() == 1:
    sys.exit()
options = popart.SessionOptions()
popdist.popart.configureSessionOptions(options)
model, loss = linear()
device = popdist.popart.getDevice()
session = popart.TrainingSession(model, popart.DataFlow(1), loss, popart.ConstSGD(1), device, userOptions=options)
replicas = popdist.getReplicaIndexOffset() + np.arange(popdist.getNumLocalReplicas())
step(session, np.outer(replicas + 1, [1, 10, 100]))
print("weight", weight(session).tolist(), popdist.execute_on_instances({1}, abs, -7))
