"""What a script is told of its mistakes is said in Python's terms."""

import re

import numpy as np
import pytest
from models import device, doubler, infer, linear, options

import popart
import pva


def product(user, ipus=1):
    builder = popart.Builder()
    x = builder.addInputTensor("FLOAT16", [1024, 1024])
    flow = popart.DataFlow(1, [builder.aiOnnx.matmul([x, x])])
    hardware = popart.DeviceManager().acquireAvailableDevice(ipus, 4)
    return popart.InferenceSession(builder.getModelProto(), flow, hardware, userOptions=user)


def test_the_advice_for_a_model_that_does_not_fit_runs():
    with pytest.raises(popart.OutOfMemoryException) as caught:
        product(options()).prepareDevice()
    lines = re.findall(r": ((?:options|popart)\..*?)(?: \[out-of-memory\])?$", str(caught.value), re.M)
    assert len(lines) == 4
    user = options()
    for line in lines:
        exec(line, {"options": user, "popart": popart})
    assert (user.partialsTypeMatMuls, user.matmulOptions) == ("half", {"availableMemoryProportion": "0.3"})
    product(user).prepareDevice()


def test_a_loaded_model_keeps_its_opset():
    def loaded(opset):
        builder = popart.Builder(opsets={"ai.onnx": opset})
        builder.addInputTensor("FLOAT", [1, 2], "x")
        return popart.Builder(builder.getModelProto())

    feeds = {"x": np.array([[1, 3]], np.float32)}
    old, new = loaded(8), loaded(17)
    assert infer(old, feeds, old.aiOnnx.slice(["x"], [2], [1], [1])) == [3]
    with pytest.raises(ValueError, match=r'customOp\("Softmax", 17'):
        new.aiOnnx.softmax(["x"])
    (shares,) = infer(new, feeds, new.customOp("Softmax", 17, "ai.onnx", ["x"], {"axis": 1})[0])
    np.testing.assert_allclose(shares, np.exp(feeds["x"]) / np.exp(feeds["x"]).sum(), 1e-6)


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: popart.GraphTransformer, AttributeError, "not emulated. Change the model"),
        (lambda: popart.DataFLow, AttributeError, "Did you mean 'DataFlow'"),
        (lambda: popart.Builder().aiOnnxMl, AttributeError, "not emulated"),
        (lambda: doubler()[0].compileAndExport, AttributeError, "enableEngineCaching"),
        (lambda: options(accumulationFactr=2), AttributeError, "Did you mean 'accumulationFactor'"),
        (lambda: pva.openReport("profile.pop"), NotImplementedError, "session.getReport"),
        (lambda: popart.SGD(0.1), TypeError, "defaultLearningRate"),
        (lambda: popart.InferenceSession(popart.Builder(), popart.DataFlow(1), device()), TypeError, "getModelProto"),
        (lambda: popart.InferenceSession(linear()[0], {}, device()), TypeError, "popart.DataFlow"),
        (lambda: doubler()[0].run({"x": np.zeros(99)}), TypeError, r"PyStepIO\(inputs, anchors\).*not a dict\.$"),
        (lambda: doubler(shape=[-1])[0].prepareDevice(), popart.popart_exception, "Give the session an inputShapeInfo"),
        (
            lambda: doubler()[0].run(popart.PyStepIO({"x": np.zeros(6, "f")}, {"Add:0": np.zeros(2, "f")})),
            popart.popart_exception,
            "must be an array of 6 float32",
        ),
    ],
)
def test_a_mistake_says_what_to_do(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()
