import dataclasses
import enum
import os
import tempfile

import numpy as np
import pytest
from models import START, doubler, linear, options, step, trainer, weight

import popart


def changes(settings, path=()):
    """Each field, however deeply nested, with a value that is not its default."""
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if dataclasses.is_dataclass(value):
            yield from changes(value, (*path, field.name))
        elif isinstance(value, enum.Enum):
            yield (*path, field.name), next(each for each in type(value) if each != value)
        elif isinstance(value, (bool, int, float)):
            yield (*path, field.name), (not value) if isinstance(value, bool) else value + 1


def test_a_session_knows_every_option():
    refused = {}
    for path, value in changes(popart.SessionOptions()):
        user = owner = popart.SessionOptions()
        for name in path[:-1]:
            owner = getattr(owner, name)
        setattr(owner, path[-1], value)
        model, loss = linear()
        device = popart.DeviceManager().createCpuDevice()
        try:
            popart.TrainingSession(model, popart.DataFlow(1, []), loss, popart.ConstSGD(1), device, userOptions=user)
        except popart.popart_exception as error:
            refused[".".join(path)] = error.code
    assert refused == {
        "accumulationFactor": "invalid-option",
        "automaticLossScalingSettings.enabled": "unsupported-option",
        "createImplicitPipeliningFwdOnlyProgram": "unsupported-option",
        "ensureFp32LossScaleTensor": "unsupported-option",
        "globalReplicaOffset": "invalid-option",
        "globalReplicationFactor": "invalid-option",
        "replicatedGraphCount": "invalid-option",
    }


@pytest.mark.parametrize("off", [0, np.False_, None])
def test_a_flag_takes_a_truth_value(off):
    model, loss = linear()
    user = options(constantWeights=off, enableStochasticRounding=1)
    device = popart.DeviceManager().createCpuDevice()
    session = popart.InferenceSession(model, popart.DataFlow(1, [loss]), device, userOptions=user)
    session.writeWeights(popart.PyWeightsIO({"w": 2 * START}))
    session.weightsFromHost()
    assert step(session, [1, 1, 1])[loss] == 2 * START.sum()


@pytest.mark.parametrize(
    ("name", "value"),
    [("enablePipelining", "yes"), ("numIOTiles", "32"), ("virtualGraphMode", popart.SyntheticDataMode.Off)],
)
def test_an_option_of_the_wrong_type_is_refused_as_it_is_set(name, value):
    with pytest.raises(TypeError, match=name):
        options(**{name: value})


def test_is_const_may_be_a_number():
    optimizer = popart.SGD({"defaultLearningRate": (1, 0), "defaultMomentum": (0.5, 1)})
    optimizer.insertSpecific("w", {"learningRate": (2, 0)})
    assert [each.getDefault().isConst() for each in (optimizer.learningRates(), optimizer.momentums())] == [False, True]


def test_the_cache_is_where_the_option_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doubler(enableEngineCaching=True)[0].prepareDevice()
    assert len(os.listdir(popart.SessionOptions().cachePath)) == 1


def test_popart_has_its_modules():
    assert popart.session.OutOfMemoryException is popart.OutOfMemoryException
    assert (popart.builder.Builder, popart.tensorinfo.TensorInfo) == (popart.Builder, popart.TensorInfo)


def test_one_id_is_not_a_list_of_anchors():
    with pytest.raises(TypeError, match=r"Write \['loss'\]"):
        popart.DataFlow(1, "loss")


def test_weights_from_host_undoes_what_was_not_fetched():
    session = trainer(popart.ConstSGD(1))
    step(session, [1, 1, 1])
    session.weightsFromHost()
    np.testing.assert_array_equal(weight(session), START)


def test_numerics_report_compares_two_updates(tmp_path):
    paths = []
    for rate in (1, 3):
        session = trainer(popart.ConstSGD(rate))
        paths += [tmp_path / f"{rate}-before.onnx", tmp_path / f"{rate}-after.onnx"]
        session.modelToHost(paths[-2])
        step(session, [1, 2, 3])
        session.modelToHost(paths[-1])
    report = popart.NumericsReport(*paths)
    assert report.getRelativeErrors() == {"w": pytest.approx(4 / 3)}
    assert report.report("w") in report.fullReport()


def test_a_working_folder_may_be_removed():
    home = os.getcwd()
    try:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            popart.Builder()
        doubler()
    finally:
        os.chdir(home)
    session, y = doubler(shape=[1])
    assert step(session, [2])[y] == [4]


@pytest.mark.parametrize("maker", ["createIpuModelDevice", "createSimDevice", "createOfflineIPUDevice"])
def test_only_an_ipu_model_runs_what_does_not_fit(maker):
    builder = popart.Builder()
    y = builder.aiOnnx.neg([builder.addInputTensor("FLOAT", [2**20], "x")])
    device = getattr(popart.DeviceManager(), maker)({"tilesPerIPU": 4})
    session = popart.InferenceSession(builder.getModelProto(), popart.DataFlow(1, [y]), device)
    if maker == "createIpuModelDevice":
        assert (step(session, np.ones(2**20))[y] == -1).all()
    else:
        with pytest.raises(popart.OutOfMemoryException):
            session.prepareDevice()
