//! Writes a network as ONNX, with its input preparation, for other programs to run.

mod graph;
mod messages;

use crate::network::{Activation, Network};
use graph::batch_of;
use messages::{Entry, Graph, Model, OperatorSet};
use ndarray::{Array1, Array2, Array3};
use prost::Message;

const PRODUCER: &str = "mnist-core";
/// The first set of operators with `GridSample`, and the file version that came with it.
const OPERATORS: i64 = 16;
const FILE_VERSION: i64 = 8;

pub(super) fn is_ours(bytes: &[u8]) -> bool {
    bytes.get(4..).is_some_and(|rest| rest.starts_with(PRODUCER.as_bytes()))
}

pub(super) fn write(network: &Network) -> Vec<u8> {
    let (height, width) = network.image_size().unwrap_or((1, network.inputs()));
    let mut graph =
        Graph { name: PRODUCER.into(), input: vec![batch_of("images", &[1, height, width])], ..Graph::default() };
    let mut x = String::from("images");
    if network.preparation.straighten {
        x = straightened(&mut graph, &x, (height, width));
    }
    if network.preparation.paper != 0.0 {
        let [paper, rest] =
            [network.preparation.paper, 1.0 - network.preparation.paper].map(|value| graph.number(value));
        x = graph.apply("Mul", &[&x, &rest]);
        x = graph.apply("Add", &[&x, &paper]);
    }
    for stage in &network.convolutions {
        let (weights, bias) = (graph.constant(stage.weights.view()), graph.constant(stage.bias.view()));
        x = graph.apply("Conv", &[&x, &weights, &bias]);
        x = graph.apply_with("MaxPool", &[&x], &[("kernel_shape", &[2, 2]), ("strides", &[2, 2])]);
        x = graph.apply(operation(network.activation), &[&x]);
    }
    x = graph.apply("Flatten", &[&x]);
    for (l, layer) in network.layers.iter().enumerate() {
        let bias = layer.bias.clone().unwrap_or_else(|| Array1::zeros(layer.nodes()));
        let (weights, bias) = (graph.constant(layer.weights.view()), graph.constant(bias.view()));
        x = graph.apply_with("Gemm", &[&x, &weights, &bias], &[("transB", &[1])]);
        x = graph.apply(operation(network.activation_of(l)), &[&x]);
    }
    graph.node.last_mut().expect("a layer").output = vec!["outputs".into()];
    graph.output.push(batch_of("outputs", &[network.classes()]));

    let names = Entry { key: "class_names".into(), value: serde_json::json!(network.class_names).to_string() };
    let model = Model {
        ir_version: FILE_VERSION,
        producer_name: PRODUCER.into(),
        graph: Some(graph),
        opset_import: vec![OperatorSet { version: OPERATORS }],
        metadata_props: vec![names],
    };
    model.encode_to_vec()
}

fn operation(activation: Activation) -> &'static str {
    match activation {
        Activation::Sigmoid => "Sigmoid",
        Activation::Tanh => "Tanh",
        Activation::Relu => "Relu",
        Activation::Softmax => "Softmax",
        Activation::Linear => "Identity",
        Activation::Custom(_) => unreachable!("`save` refuses it"),
    }
}

/// The rule of `docs/formats.md`: pixel (y, x) takes the value at (y + ȳ, x + x̄ + slant × y), counted from the centre.
fn straightened(graph: &mut Graph, images: &str, (height, width): (usize, usize)) -> String {
    let centred = |index: usize, length: usize| index as f32 - (length as f32 - 1.0) / 2.0;
    let (flat, zero) = (graph.apply("Flatten", &[images]), graph.number(0.0));
    let total = |graph: &mut Graph, of: fn(f32, f32) -> f32| {
        let factors = Array2::from_shape_fn((height * width, 1), |(pixel, _)| {
            of(centred(pixel / width, height), centred(pixel % width, width))
        });
        let factors = graph.constant(factors.view());
        graph.apply("MatMul", &[&flat, &factors])
    };
    // a / b where b is above a least value, and otherwise 0.
    let ratio = |graph: &mut Graph, a: &str, b: &str, least: f32| {
        let (quotient, least) = (graph.apply("Div", &[a, b]), graph.number(least));
        let is_safe = graph.apply("Greater", &[b, &least]);
        graph.apply("Where", &[&is_safe, &quotient, &zero])
    };
    let mass = total(graph, |_, _| 1.0);
    let moments: [fn(f32, f32) -> f32; 4] = [|y, _| y, |_, x| x, |y, _| y * y, |y, x| y * x];
    let [y, x, yy, yx] = moments.map(|of| {
        let total = total(graph, of);
        ratio(graph, &total, &mass, 0.0)
    });
    let [spread, lean] = [(yy, &y), (yx, &x)].map(|(mean_product, other)| {
        let product_of_means = graph.apply("Mul", &[&y, other]);
        graph.apply("Sub", &[&mean_product, &product_of_means])
    });
    let slant = ratio(graph, &lean, &spread, 0.1);

    // GridSample takes each source as (across, down), from −1 at one edge to 1 at the other.
    let grid = |source: &dyn Fn(f32, f32) -> [f32; 2]| {
        let unit = |axis: usize| 2.0 / [width, height][axis] as f32;
        Array3::from_shape_fn((height, width, 2), |(y, x, axis)| {
            source(centred(y, height), centred(x, width))[axis] * unit(axis)
        })
    };
    let mut sources = graph.constant(grid(&|y, x| [x, y]).view());
    let one_each = graph.integers(&[-1, 1, 1, 1]);
    for (amount, direction) in
        [(y, grid(&|_, _| [0.0, 1.0])), (x, grid(&|_, _| [1.0, 0.0])), (slant, grid(&|y, _| [y, 0.0]))]
    {
        let (amount, direction) = (graph.apply("Reshape", &[&amount, &one_each]), graph.constant(direction.view()));
        let shift = graph.apply("Mul", &[&amount, &direction]);
        sources = graph.apply("Add", &[&sources, &shift]);
    }
    graph.apply("GridSample", &[images, &sources])
}
