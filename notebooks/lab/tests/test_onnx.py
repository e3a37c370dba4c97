"""A network saved as ONNX gives the same answers in onnxruntime."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import run

SAVE = """{{
    let data = train.first(1000){change};
    let network = Recipe::{recipe}.epochs(3).quiet().train(&data)?.network;
    let data = data.map(|digit| if digit.label == Some(3) {{ Digit {{ pixels: digit.pixels * 0.0, ..digit }} }} else {{ digit }})?;
    let bytes = |values: &Array2<f32>| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    network.save("{folder}/net.onnx")?;
    std::fs::write("{folder}/images", bytes(&data.images()))?;
    std::fs::write("{folder}/outputs", bytes(network.predict_all(&data)?.outputs()))?;
}}"""  # noqa: E501
PRESETS = ["per_sample()", "full_batch()", "fast()", "accurate()", "convolutional()", "thorough()"]
OTHER = "fast().straighten(true).convolution(&[5]).filter_size(4).activation(Activation::Tanh)"


@pytest.mark.parametrize(
    ("recipe", "change"),
    [
        *((preset, "") for preset in PRESETS),
        (OTHER, '.resized(17, 24)?.named(&Vec::from_iter("abcdefghi九".chars().map(String::from)))?'),
    ],
)
def test_onnxruntime_gives_our_outputs(kernel, tmp_path, recipe, change):
    run(kernel, SAVE.format(recipe=recipe, change=change, folder=tmp_path))
    onnx.checker.check_model(tmp_path / "net.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    images = np.fromfile(tmp_path / "images", "<f4").reshape(1000, *session.get_inputs()[0].shape[1:])
    ours = np.fromfile(tmp_path / "outputs", "<f4").reshape(1000, 10)
    (theirs,) = session.run(["outputs"], {"images": images})
    assert np.abs(theirs - ours).max() < 1e-4 and ours.std(0).min() > 1e-4
    assert json.loads(session.get_modelmeta().custom_metadata_map["class_names"])[-1:] == (["九"] if change else [])
