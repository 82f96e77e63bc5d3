import copy
import os
import pickle

import numpy as np
import pytest
from models import START, device, doubler, infer, linear, options, step, trainer, weight

import popart

X = np.arange(6, dtype=np.float32).reshape(2, 3)

LAYOUTS = {
    "plain": lambda x: x.copy(),
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "flat": lambda x: x.flatten(),
}


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
def test_arrays_of_any_layout_are_read_and_filled(dtype):
    session, y = doubler(dtype)
    for layout in LAYOUTS.values():
        output = layout(np.zeros((2, 3), dtype))
        session.run(popart.PyStepIO({"x": layout(X.astype(dtype))}, {y: output}))
        np.testing.assert_array_equal(output.reshape(2, 3), 2 * X)


@pytest.mark.parametrize(
    "value",
    [
        np.array(True),
        np.array(-(2**62) - 1),
        np.array(2**64 - 1, np.uint64),
        np.float16(0.1),
        np.zeros((0, 2), np.int8),
    ],
    ids=repr,
)
def test_every_bit_crosses(value):
    builder = popart.Builder()
    x = builder.addInputTensor(popart.TensorInfo(value))
    (y,) = infer(builder, {x: value}, builder.aiOnnx.identity([x]))
    assert (y.dtype, y.shape, y.tobytes()) == (value.dtype, value.shape, value.tobytes())


def test_an_array_larger_than_the_sockets_buffers_crosses():
    session, y = doubler(shape=[1000], batches=1000)
    x = np.arange(10**6, dtype=np.float32).reshape(1000, 1000)
    np.testing.assert_array_equal(step(session, x)[y], 2 * x)


def test_step_io_holds_its_arrays():
    session, y = doubler()
    x, anchors = np.asfortranarray(X), session.initAnchorArrays()
    output, stepio = anchors[y], popart.PyStepIO({"x": x}, anchors)
    for factor in (2, 4):
        session.run(stepio)
        np.testing.assert_array_equal(output, factor * X)
        x *= 2


@pytest.mark.parametrize(
    ("kind", "expected"),
    [(["ALL"], [2, 4, 6, 8]), (["Final"], 8), (["Sum"], 20), (["EveryN", 2], [4, 8]), (["EveryN", 4], 8)],
)
def test_anchor_return_types(kind, expected):
    session, y = doubler(shape=[], batches=4, kind=kind)
    assert step(session, [1, 2, 3, 4])[y].tolist() == expected
    assert session.getInfo(y) == popart.TensorInfo("FLOAT", [])


@pytest.mark.parametrize(
    ("inputs", "output", "code"),
    [
        ({}, X, "missing-input"),
        ({"x": X[0]}, X, "shape-mismatch"),
        ({"x": X.astype(float)}, X, "type-mismatch"),
        ({"x": X}, X[0], "shape-mismatch"),
    ],
)
def test_a_wrong_step_is_refused_and_the_session_goes_on(inputs, output, code):
    session, y = doubler()
    with pytest.raises(popart.popart_runtime_error) as caught:
        session.run(popart.PyStepIO(inputs, {y: output.copy()}))
    assert caught.value.code == code
    np.testing.assert_array_equal(step(session, X)[y], 2 * X)


def callbacks(log, inputs, outputs):
    def note(word, result=lambda: None):
        return lambda id, *rest: (log.append((word, id, *rest)), result())[1]

    return popart.PyStepIOCallback(
        note("in", iter(inputs).__next__), note("in done"), note("out", iter(outputs).__next__), note("out done")
    )


def test_callbacks_come_in_order_for_each_batch():
    session, y = doubler(shape=[3], batches=2)
    log, outputs = [], np.zeros((2, 3), np.float32, order="F")
    session.run(callbacks(log, X, outputs))
    assert log == 2 * [("in", "x", False), ("in done", "x"), ("out", y), ("out done", y)]
    np.testing.assert_array_equal(outputs, 2 * X)
    np.testing.assert_array_equal(step(session, -X)[y], -2 * X)


def test_callbacks_take_replicas_in_turn_and_only_the_batches_that_are_kept():
    replicated = {"enableReplicatedGraphs": True, "replicatedGraphCount": 2}
    session, _ = doubler("INT32", [1], 4, ("EveryN", 2), 2, **replicated)
    outputs = np.zeros((4, 1), np.int32)
    session.run(callbacks([], np.arange(8).reshape(8, 1), outputs))
    assert outputs.flatten().tolist() == [4, 6, 12, 14]


@pytest.mark.parametrize(
    ("inputs", "outputs", "kind", "message"),
    [
        ([], [], StopIteration, None),
        ([None], [], TypeError, "gave no array for 'x'"),
        ([X[0]], [], popart.popart_runtime_error, r"float32\[3\], but one micro-batch is 6 float32"),
        ([X], [np.zeros(6)], popart.popart_runtime_error, r"float64\[6\], but one micro-batch is float32\[2, 3\]"),
    ],
)
def test_a_callbacks_exception_keeps_its_type(inputs, outputs, kind, message):
    session, y = doubler()
    with pytest.raises(kind, match=message):
        session.run(callbacks([], inputs, outputs))
    np.testing.assert_array_equal(step(session, X)[y], 2 * X)


def test_an_async_input_callback_is_named_as_the_fault():
    async def give(*_):
        return X

    pending = give()
    with pytest.raises(TypeError, match="callback is async"):
        doubler()[0].run(callbacks([], [pending], []))
    pending.close()


def test_a_descriptors_path_means_the_scripts_own():
    builder = popart.Builder()
    builder.addOutputTensor(builder.aiOnnx.relu([builder.addInputTensor("FLOAT", [2])]))
    reader, writer = os.pipe()
    builder.saveModelProto(f"/dev/fd/{writer}")
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        assert pipe.read() == builder.getModelProto()


G = np.array([0.5, -1, 2], np.float32)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: popart.ConstSGD(0.1, weight_decay=0.5), 0.1 * (G + 0.5 * START)),
        (lambda: popart.SGD({"defaultLearningRate": (0.2, True), "defaultDampening": (0.5, False)}), 0.1 * G),
        (
            lambda: popart.SGD({"defaultLearningRate": (1, True)}, [popart.ClipNormSettings.clipAllWeights(1)]),
            G / np.linalg.norm(G),
        ),
        (lambda: popart.Adam({"defaultLearningRate": (0.1, True)}, mode=popart.AdamMode.AdaMax), 0.1 * np.sign(G)),
        (lambda: popart.Adaptive({"defaultLearningRate": (0.3, True)}, popart.AdaptiveMode.AdaGrad), 0.3 * np.sign(G)),
    ],
    ids=["ConstSGD", "SGD", "clipped", "Adam", "Adaptive"],
)
def test_an_optimizers_first_step(make, change):
    session = trainer(pickle.loads(pickle.dumps(make())))
    np.testing.assert_array_equal(step(session, G)["Gradient___w"], G)
    np.testing.assert_allclose(weight(session), START - change, rtol=1e-4)


def test_an_optimizer_is_replaced():
    def sgd(rate):
        optimizer = popart.SGD({"lossScaling": (4.0, True)})
        optimizer.insertSpecific("w", {"learningRate": (rate, False)})
        return optimizer

    session = trainer(sgd(1))
    step(session, G)
    session.updateOptimizerFromHost(sgd(np.float32(0.5)))
    step(session, G)
    np.testing.assert_array_equal(weight(session), START - 1.5 * G)
    assert (sgd(1).getLossScalingVal(), sgd(1).momentums().getDefault().val()) == (4, 0)
    with pytest.raises(popart.popart_exception, match="incompatible-optimizer"):
        session.updateOptimizerFromHost(popart.ConstSGD(1))
    with pytest.raises(popart.popart_exception, match="defaultLearningRate"):
        popart.SGD({"defaultLearningRat": (1, True)})


def test_weights_go_from_training_to_inference(tmp_path):
    training = trainer(popart.SGD({"defaultLearningRate": (1, True), "defaultMomentum": (0.5, True)}))
    training.writeWeights(popart.PyWeightsIO({"w": np.zeros((1, 3), np.float32)}))
    training.weightsFromHost()
    step(training, G)
    training.modelToHost(tmp_path / "trained.onnx")
    model, loss = linear()
    session = popart.InferenceSession(
        model, popart.DataFlow(1, [loss]), device(), userOptions=options(constantWeights=False)
    )
    assert step(session, G)[loss] == START @ G
    session.resetHostWeights(str(tmp_path / "trained.onnx"))
    session.weightsFromHost()
    assert step(session, G)[loss] == -G @ G


def test_a_seed_of_64_bits_repeats_a_run():
    builder = popart.Builder()
    y = builder.aiOnnx.randomuniform([8])
    session = popart.InferenceSession(builder.getModelProto(), popart.DataFlow(1, [y]), device())

    def draw(seed):
        anchors = session.initAnchorArrays()
        session.setRandomSeed(seed)
        session.run(popart.PyStepIO({}, anchors))
        return anchors[y].tolist()

    assert draw(2**64 - 1) != draw(2**64 - 2) == draw(2**64 - 2)
    assert session.getRandomSeed() == 2**64 - 2


def test_reports():
    session, _ = doubler()
    step(session, X)
    report = session.getReport()
    assert report.execution.totalCycles.total == session.getCycleCount() > 0
    assert len(report.compilation.tiles) == report.compilation.target.numTiles == 4
    assert report.compilation.tiles[0].memory.total.excludingGaps > 0
    assert "Number of vertices" in session.getSummaryReport()


def test_a_model_that_does_not_fit():
    with pytest.raises(popart.OutOfMemoryException, match="out-of-memory"):
        doubler(shape=[2**21], engineOptions={"debug.allowOutOfMemory": "false"})[0].prepareDevice()


def test_options_are_changed_in_place_and_hold_values():
    given = {"prng.seed": "1"}
    user = options(engineOptions=given)
    user.engineOptions["debug.no-such-option"] = "true"
    other = copy.deepcopy(user)
    other.engineOptions.clear()
    other.automaticLossScalingSettings.enabled = True
    model, loss = linear()
    assert (given, popart.SessionOptions().engineOptions) == ({"prng.seed": "1"}, {})
    for wrong, name in ((user, "no-such-option"), (other, "automaticLossScalingSettings")):
        with pytest.raises(popart.popart_exception, match=name):
            popart.TrainingSession(model, popart.DataFlow(1), loss, popart.ConstSGD(1), device(), userOptions=wrong)
    with pytest.raises(AttributeError, match="enablePipeline"):
        user.enablePipeline = True


def test_devices():
    manager = popart.DeviceManager()
    with manager.acquireAvailableDevice(2) as found:
        assert (found.numIpus, found.tilesPerIPU, found.isAttached) == (2, 1472, True)
    assert not found.isAttached
    assert manager.createIpuModelDevice({"tilesPerIPU": 0, "ipuVersion": "ipu1"}).tilesPerIPU == 1216
    assert [each.numIpus for each in manager.enumerateDevices(numIpus=4)] == [4]
    with pytest.raises(popart.popart_exception, match="numIPUs"):
        manager.createIpuModelDevice({"numIpus": 2})


def test_patterns_remember():
    patterns = popart.Patterns(["PreUniRepl"]).enablePattern("InPlace", True).enableRuntimeAsserts(False)
    patterns.PreUniRepl = False
    assert (patterns.InPlace, patterns.PreUniRepl, popart.Patterns().MatMulOp) == (True, False, True)
    with pytest.raises(AttributeError, match="Inplace"):
        patterns.Inplace = False


def test_output_keeps_its_order_with_print(capsys):
    builder = popart.Builder()
    x = builder.addInputTensor("INT32", [2])
    print("before")
    infer(builder, {x: np.array([4, 5])}, builder.aiGraphcore.printtensor([x], title="pair"))
    print("after")
    popart.getLogger().info("hidden")
    popart.getLogger().error("shown")
    out, err = capsys.readouterr()
    assert (out.split(), err) == (["before", "pair:", "[4", "5]", "after"], "[popart:python] [error] shown\n")


def test_printing_takes_characters(capsys):
    builder = popart.Builder()
    x = builder.addInputTensor("INT32", [2])
    y = builder.aiGraphcore.printtensor([x], title="pair", separator=",", openBracket="(", closeBracket=")")
    infer(builder, {x: np.array([4, 5])}, y)
    assert capsys.readouterr().out == "pair: (4,5)\n"
