"""Small models, and sessions of them."""

import numpy as np

import popart


def device(ipus=1):
    return popart.DeviceManager().createIpuModelDevice({"numIPUs": ipus})


def options(**values):
    result = popart.SessionOptions()
    for name, value in values.items():
        setattr(result, name, value)
    return result


def infer(builder, feeds, *outputs):
    """The values of the outputs, after one step."""
    session = popart.InferenceSession(builder.getModelProto(), popart.DataFlow(1, outputs), device())
    anchors = session.initAnchorArrays()
    session.run(popart.PyStepIO(feeds, anchors))
    return [anchors[id] for id in outputs]


def doubler(dtype="FLOAT", shape=(2, 3), batches=1, kind=("All",), ipus=1, **user):
    """A session that adds the input "x" to itself, and the id of the sum."""
    builder = popart.Builder()
    x = builder.addInputTensor(dtype, shape, "x")
    y = builder.aiOnnx.add([x, x])
    flow = popart.DataFlow(batches, {y: popart.AnchorReturnType(*kind)})
    return popart.InferenceSession(builder.getModelProto(), flow, device(ipus), userOptions=options(**user)), y


START = np.array([1, -2, 3], np.float32)


def linear():
    """A model whose loss is the sum of "w" times "x", so that the gradient of "w" is "x"."""
    builder = popart.Builder()
    x = builder.addInputTensor("FLOAT", [3], "x")
    w = builder.addInitializedInputTensor(START, "w")
    loss = builder.aiGraphcore.identityloss([builder.aiOnnx.mul([w, x])], popart.ReductionType.Sum)
    return builder.getModelProto(), loss


def trainer(optimizer, batches=1, ipus=1, **user):
    model, loss = linear()
    flow = popart.DataFlow(batches, [loss, popart.reservedGradientPrefix() + "w"])
    session = popart.TrainingSession(model, flow, loss, optimizer, device(ipus), userOptions=options(**user))
    session.prepareDevice()
    session.weightsFromHost()
    return session


def step(session, x):
    anchors = session.initAnchorArrays()
    session.run(popart.PyStepIO({"x": np.asarray(x, np.float32)}, anchors))
    return anchors


def weight(session):
    result = np.empty(3, np.float32)
    session.weightsToHost()
    session.readWeights(popart.PyWeightsIO({"w": result}))
    return result


def endless():
    """A function that runs a loop on the tiles, by default for many minutes, and returns the number of its turns."""
    builder = popart.Builder()
    body = builder.createSubgraphBuilder()
    body.addInputTensor("INT64", [])
    goes_on = body.addInputTensor("BOOL", [])
    total = body.addInputTensor("INT32", [])
    body.addOutputTensor(goes_on)
    body.addOutputTensor(body.aiOnnx.add([total, body.aiOnnx.constant(np.int32(1))]))
    start = [builder.aiOnnx.constant(np.array(True)), builder.aiOnnx.constant(np.int32(0))]
    (turns,) = builder.aiOnnx.loop([builder.addInputTensor("INT32", [], "count"), *start], 1, body)
    session = popart.InferenceSession(builder.getModelProto(), popart.DataFlow(1, [turns]), device())
    session.prepareDevice()

    def run(count=2**31 - 1):
        anchors = session.initAnchorArrays()
        session.run(popart.PyStepIO({"count": np.int32(count)}, anchors))
        return int(anchors[turns])

    return run
