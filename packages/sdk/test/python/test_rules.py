import dataclasses
import enum
import os
import tempfile

import numpy as np
import pytest
from models import START, doubler, linear, step, trainer, weight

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
        options = owner = popart.SessionOptions()
        for name in path[:-1]:
            owner = getattr(owner, name)
        setattr(owner, path[-1], value)
        model, loss = linear()
        device = popart.DeviceManager().createCpuDevice()
        try:
            popart.TrainingSession(model, popart.DataFlow(1, []), loss, popart.ConstSGD(1), device, userOptions=options)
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
