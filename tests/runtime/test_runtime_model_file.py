import numpy as np
import onnx
import pytest
from runtime_support import printed, refusal, with_card

from fc_runtime import Forecaster, InputError


def test_cut_and_bit_flipped_models_are_refused_by_name(monthly, tmp_path):
    whole, path, rng = monthly.model.read_bytes(), tmp_path / "harmed.onnx", np.random.default_rng(0)
    places = [0, 1, *rng.integers(len(whole), size=40), *(len(whole) - rng.integers(1, 2000, 60))]
    for place in places:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << rng.integers(8)
        for data in (whole[:place], flipped):
            path.write_bytes(data)
            with pytest.raises(InputError, match=r"harmed\.onnx"):
                Forecaster.load(path)


def test_foreign_files_are_refused_by_name(monthly, tmp_path):
    graph = onnx.load(monthly.model)
    del graph.metadata_props[:]
    onnx.save(graph, tmp_path / "other.onnx")
    assert "other.onnx has no fc-edge model card" in refusal(tmp_path / "other.onnx", monthly.data)
    assert monthly.data.name in refusal(monthly.data, monthly.model)
    assert "absent.onnx" in refusal(tmp_path / "absent.onnx", monthly.data)


def test_newer_format_is_refused_by_name(monthly, tmp_path):
    assert "new.onnx is in model format 99" in refusal(with_card(monthly, tmp_path / "new.onnx", format=99), "--info")


def test_signing_alone_does_not_spoil_a_model(monthly, tmp_path):
    assert len(printed(with_card(monthly, tmp_path / "copy.onnx"), monthly.data)) == 36


def external_tensor():
    tensor = onnx.TensorProto(name="outside", dims=[1], data_type=onnx.TensorProto.UINT8)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    return tensor


def foreign_node():
    return onnx.helper.make_node("Gelu", ["history"], ["unused"], domain="com.microsoft")


def nested(node):
    branch = onnx.helper.make_graph([node], "branch", [], [])
    return onnx.helper.make_node("If", ["history"], ["unused"], then_branch=branch, else_branch=branch)


@pytest.mark.parametrize(
    ("field", "part"),
    [
        ("initializer", external_tensor()),
        ("node", onnx.helper.make_node("Constant", [], ["unused"], value=external_tensor())),
        ("node", foreign_node()),
        ("node", nested(foreign_node())),
    ],
    ids=["external weights", "external constant", "foreign operator", "nested foreign operator"],
)
def test_model_that_reaches_outside_is_refused_despite_its_checksum(monthly, tmp_path, field, part):
    graph = onnx.load(monthly.model)
    getattr(graph.graph, field).append(part)
    path = with_card(monthly, tmp_path / "reaching.onnx", graph=graph)
    assert "reaching.onnx refers to other files or to non-standard operators" in refusal(path, monthly.data)
