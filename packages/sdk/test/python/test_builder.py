import inspect
import json
import pathlib

import numpy as np
import pytest
from models import device, infer, options

import popart

X = np.arange(-3, 9, dtype=np.float32).reshape(2, 2, 3)


def with_input(**kwargs):
    builder = popart.Builder(**kwargs)
    return builder, builder.addInputTensor(popart.TensorInfo(X))


def keywords(method):
    return " ".join(list(inspect.signature(method).parameters)[1:-1])


def test_no_attribute_moves():
    """Attributes go by position, so one that an operator gains from a later opset must not shift the others."""
    lines, last = [], {}
    for version in range(6, 12):
        for name, method in vars(getattr(popart, f"AiOnnxOpset{version}")).items():
            if inspect.isfunction(method) and keywords(method) != last.get(name, "args"):
                last[name] = keywords(method)
                lines.append(f"{version} {name} {last[name]}")
    assert lines == pathlib.Path(__file__).with_name("signatures.txt").read_text().splitlines()


def test_the_default_opset_is_10():
    builder, x = with_input()
    (y,) = infer(builder, {x: X}, builder.aiOnnx.softmax([x], 1))
    np.testing.assert_allclose(y, np.exp(X) / np.exp(X).sum((1, 2), keepdims=True), rtol=1e-5)
    assert builder.aiOnnx.version == popart.defaultAiOnnxOpset == 10


def test_the_first_opset_that_is_used_is_the_builders():
    builder, x = with_input()
    low = builder.aiOnnxOpset11.constant(np.float32(0), False, "low")
    assert low == "low:0"
    (y,) = infer(builder, {x: X}, builder.aiOnnx.clip([x, low]))
    np.testing.assert_array_equal(y, X.clip(0))
    with pytest.raises(RuntimeError, match="has opset 11"):
        builder.aiOnnxOpset10.relu([x])


def test_attributes_go_by_position_or_by_keyword():
    builder, x = with_input(opsets={"ai.onnx": 9, "ai.graphcore": 1})
    onnx = builder.aiOnnx
    sliced, clipped, padded, swapped, cast = infer(
        builder,
        {x: X},
        onnx.slice([x], [2], [1], [2]),
        onnx.clip([x], 4, -1.0),
        onnx.pad([x], np.array([0, 0, 1, 0, 0, 0]), value=np.float32(7)),
        onnx.transpose((x,), perm=range(2, -1, -1), debugContext="swap"),
        onnx.cast([x], "INT32"),
    )
    np.testing.assert_array_equal(sliced, X[..., 1:2])
    np.testing.assert_array_equal(clipped, X.clip(-1, 4))
    np.testing.assert_array_equal(padded, np.pad(X, [(0, 0), (0, 0), (1, 0)], constant_values=7))
    np.testing.assert_array_equal(swapped, X.T)
    assert cast.dtype == np.int32


def test_an_empty_list_is_the_default_but_for_a_reduction():
    builder, x = with_input()
    onnx = builder.aiOnnx
    outputs = onnx.transpose([x], []), onnx.reducesum([x], [], 0), onnx.reducesum([x], None, 0)
    assert [each.shape for each in infer(builder, {x: X}, *outputs)] == [(3, 2, 2), X.shape, ()]


def test_several_outputs_come_as_a_list():
    builder, x = with_input()
    parts = infer(builder, {x: X}, *builder.aiOnnx.split([x], 2, 2, [1, 2]))
    np.testing.assert_array_equal(parts[1], X[..., 1:])


def test_enums_reach_attributes_of_either_kind():
    builder, x = with_input()
    graphcore = builder.aiGraphcore
    zeros = graphcore.init([2], popart.DataType.FLOAT16, popart.InitType.Zero, "zeros")
    assert zeros == "zeros:0"
    made, loss = infer(builder, {x: X}, zeros, graphcore.l1loss([x], 0.5, popart.ReductionType.Sum))
    assert (made.dtype, made.tolist(), loss) == (np.float16, [0, 0], 0.5 * abs(X).sum())


def test_a_subgraph_is_a_builder():
    builder, x = with_input()
    callee = builder.createSubgraphBuilder()
    callee.addOutputTensor(callee.aiOnnx.neg([callee.addUntypedInputTensor()]))
    (y,) = infer(builder, {x: X}, *builder.aiGraphcore.call([x], 1, callee))
    np.testing.assert_array_equal(y, -X)


def test_scopes_nest_and_end_with_an_exception():
    builder, x = with_input()
    with builder.virtualGraph(1), builder.nameScope("outer"), builder.pipelineStage(value=2):
        with pytest.raises(KeyError), builder.nameScope("inner"), builder.virtualGraph(0):
            inner = builder.aiOnnx.relu([x])
            raise KeyError
        with builder.recomputeOutput(popart.RecomputeType.Recompute), builder.schedulePriority(-1.5):
            outer = builder.aiOnnx.relu([inner])
        assert builder.getPipelineStage() == 2
    assert (inner, outer) == ("outer/inner/Relu:0", "outer/Relu:0")
    assert [builder.getVirtualGraph(id) for id in (inner, outer)] == [0, 1]
    assert [builder.getRecomputeOutputInBackwardPass(id) for id in (inner, outer)] == [False, True]
    assert not builder.hasVirtualGraph()
    builder.virtualGraph({outer}, 3)
    assert builder.getVirtualGraph(outer) == 3
    with pytest.raises(popart.popart_exception, match="virtualGraph's index"), builder.virtualGraph(-1):
        pass


def test_hints_are_accepted():
    builder, x = with_input()
    off_chip = popart.TensorLocation(popart.TensorStorage.OffChip, popart.ReplicatedTensorSharding.On)
    with builder.outputTensorLocation(off_chip), builder.executionPhase(1), builder.outlineAttributes({"layer": 1}):
        y = builder.aiOnnx.neg([x])
    builder.outputTensorLocation(y, off_chip)
    builder.setInplacePreferences(y, {"NegateInplace": -1.0})
    np.testing.assert_array_equal(infer(builder, {x: X}, y), [-X])


def test_a_debug_context_names_what_is_added():
    builder, x = with_input()
    info = popart.DebugInfo(popart.DebugContext("layer", popart.SourceLocation("f", "model.py", 7)), "mine")
    info.setValue("kind", "dense")
    assert builder.aiOnnx.neg([x], popart.DebugContext(info, "part")) == "layer/part:0"


def test_a_model_is_saved_and_carried_on_from(tmp_path, monkeypatch):
    builder, x = with_input()
    y = builder.reshape_const(builder.aiOnnx, [x], [4, 3])
    builder.addOutputTensor(y)
    monkeypatch.chdir(tmp_path)
    builder.saveModelProto("model.onnx")
    for model in (tmp_path / "model.onnx", builder.getModelProto()):
        again = popart.Builder(model)
        assert (again.getTensorShape(y), again.getTensorDtypeString(y)) == ([4, 3], "float32")


def test_tensor_info():
    info = popart.TensorInfo(np.float16, np.array([2, 3]))
    assert info == popart.TensorInfo("FLOAT16", [2, 3]) == popart.TensorInfo(np.zeros((2, 3), ">f2"))
    assert (info.dataType(), info.data_type_lcase(), info.nbytes()) == (popart.DataType.FLOAT16, "float16", 12)


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        (lambda builder, _: builder.aiOnnx.relu(["absent"]), "unknown-tensor"),
        (lambda builder, x: builder.aiOnnx.flatten([x], 0.5), "invalid-attribute"),
        (lambda builder, _: builder.addInitializedInputTensor(np.array(["a"])), "unsupported-type"),
        (lambda builder, _: builder.addInitializedInputTensor(np.zeros(1, complex)), "unsupported-type"),
        (lambda builder, _: builder.addInputTensor("FLOT", [1]), "unsupported-type"),
        (
            lambda builder, _: builder.addInputTensor(
                "FLOAT", [1], popart.InputSettings(popart.ReplicatedStreamMode.Broadcast)
            ),
            "not-emulated",
        ),
    ],
)
def test_a_mistake_has_a_code_and_the_scripts_line(mistake, code):
    with pytest.raises(popart.popart_exception, match=r"test_builder\.py:\d+: ") as caught:
        mistake(*with_input())
    assert caught.value.code == code


def test_the_report_leads_to_the_line_of_each_call(tmp_path):
    builder, x = with_input()
    y, line = builder.aiOnnx.exp([x], "mine"), inspect.currentframe().f_lineno
    user = options(engineOptions={"autoReport.all": "true", "autoReport.directory": tmp_path})
    popart.InferenceSession(
        builder.getModelProto(), popart.DataFlow(1, [y]), device(), userOptions=user
    ).prepareDevice()
    records = json.loads((tmp_path / "profile.json").read_text())["debug"]
    places = [each["location"] for each in records if each["name"] == "mine"]
    assert {(pathlib.Path(each["file"]).name, each["line"]) for each in places} == {("test_builder.py", line)}
    assert (tmp_path / "report.html").exists()


def test_an_error_of_the_model_or_on_the_tiles_names_the_line_of_the_operator():
    builder, x = with_input()
    wrong, first = builder.aiOnnx.matmul([x, x]), inspect.currentframe().f_lineno
    with pytest.raises(popart.popart_exception, match=f"test_builder.py:{first}"):
        infer(builder, {x: X}, wrong)
    builder, x = with_input()
    y, second = builder.aiOnnx.sqrt([x]), inspect.currentframe().f_lineno
    user = options(enableFloatingPointChecks=True)
    session = popart.InferenceSession(builder.getModelProto(), popart.DataFlow(1, [y]), device(), userOptions=user)
    with pytest.raises(popart.poplar_application_runtime_error, match=f"test_builder.py:{second}"):
        session.run(popart.PyStepIO({x: X}, session.initAnchorArrays()))
