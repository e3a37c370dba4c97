//! Saved networks, imported weights and exports.

use crate::support::*;
use mnist_core::prelude::*;
use std::fs;

#[test]
fn a_reloaded_network_is_identical() {
    let scratch = Scratch::new();
    let path = scratch.path("net.safetensors");
    for recipe in
        [Recipe::per_sample(), Recipe::full_batch().hidden(&[]), Recipe::accurate().activation(Activation::Tanh)]
    {
        let network = train(recipe.epochs(1), &TRAIN.first(50).resized(9, 12).unwrap()).network;
        network.save(&path).unwrap();
        assert_eq!(Network::load(&path).unwrap(), network);
    }
    let bold = TRAIN.first(50).map(|digit| Digit { pixels: digit.pixels.mapv(f32::ceil), ..digit }).unwrap();
    let network = Recipe::fast().network(&bold).unwrap();
    network.save(scratch.path("bold.safetensors")).unwrap();
    assert!(
        network.preparation.framing.is_some() && Network::load(scratch.path("bold.safetensors")).unwrap() == network
    );

    let tensors = fs::read(&path).unwrap();
    let tensors = safetensors::SafeTensors::deserialize(&tensors).unwrap();
    assert_eq!(
        [tensors.tensor("0.weight").unwrap().shape(), tensors.tensor("4.bias").unwrap().shape()],
        [&[192, 108][..], &[10]]
    );
}

/// The outputs were computed from the file by NumPy and SciPy, following `docs/formats.md`.
#[test]
fn a_version_1_file_still_opens() {
    let network = Network::load(fixture("version-1.safetensors")).unwrap();
    let outputs = network.predict(&TEST.digit(8).unwrap()).unwrap().outputs;
    assert_eq!(network.sizes(), [784, 8, 6, 10]);
    for (found, wanted) in outputs.into_iter().zip([
        0.0088147, 0.0560204, 0.00948548, 0.0109334, 0.40789, 0.350268, 0.0934026, 0.00614992, 0.0191788, 0.0378563,
    ]) {
        assert_near(found, wanted, 1e-3);
    }
}

/// The outputs were computed from the file by PyTorch, following `docs/formats.md`.
#[test]
fn a_version_2_file_still_opens() {
    let network = Network::load(fixture("version-2.safetensors")).unwrap();
    let prediction = network.predict(&TEST.digit(8).unwrap()).unwrap();
    assert_eq!((network.convolutions.len(), network.class_names[9].as_str()), (2, "nine, \"9\" 九"));
    let wanted =
        [0.0398762, 0.00572309, 0.603959, 0.0104209, 0.0481801, 0.0496691, 0.0557416, 0.142265, 0.0423813, 0.00178432];
    prediction.outputs.into_iter().zip(wanted).for_each(|(found, wanted)| assert_near(found, wanted, 1e-3));
}

#[test]
fn a_network_always_saves_to_the_same_bytes_and_never_over_other_kinds_of_file() {
    let (scratch, network) = (Scratch::new(), Network::load(fixture("version-2.safetensors")).unwrap());
    network.save(scratch.path("a.SafeTensors")).unwrap();
    assert_eq!(fs::read(scratch.path("a.SafeTensors")).unwrap(), fs::read(fixture("version-2.safetensors")).unwrap());
    for name in ["x.csv", "x"] {
        assert_refused(network.save(scratch.file(name, "data")), ".onnx");
        assert_eq!(fs::read(scratch.path(name)).unwrap(), b"data");
    }
    network.save(scratch.path("a.onnx")).unwrap();
    assert_refused(Network::load(scratch.path("a.onnx")), "ONNX");
}

/// The layers are called `inner`, `middle` and `head`, so only their shapes give the order. The outputs are PyTorch's.
#[test]
fn a_state_dict_loads_once_its_activation_is_named() {
    assert_refused(Network::load(fixture("pytorch-dense.safetensors")), "load_pytorch");
    let network = Network::load_pytorch(fixture("pytorch-dense.safetensors"), Activation::Tanh).unwrap();
    let outputs = network.query(&Array1::linspace(0.0, 1.0, 16).to_vec()).unwrap();
    outputs
        .into_iter()
        .zip([0.297421, 0.452285, 0.250294])
        .for_each(|(found, wanted)| assert_near(found, wanted, 1e-4));
    assert_refused(Network::load_pytorch(fixture("version-2.safetensors"), Activation::Relu), "nn.Linear");
}

#[test]
fn other_files_are_not_taken_for_networks() {
    let (scratch, bytes) = (Scratch::new(), fs::read(fixture("version-1.safetensors")).unwrap());
    let edited = |from: &str, to: &str| {
        let place = memchr::memmem::find(&bytes, from.as_bytes()).unwrap();
        Network::load(scratch.file("edited", [&bytes[..place], to.as_bytes(), &bytes[place + to.len()..]].concat()))
    };
    assert_refused(edited("\"version\":\"1\"", "\"version\":\"3\""), "update mnist-core");
    assert_refused(edited("mnist-core", "other-tool"), "did not save");
    assert_refused(edited("2.weight", "3.weight"), "belong to no layer");
    assert_refused(edited("relu", "gelu"), "\"gelu\"");
    assert_refused(Network::load(scratch.file("cut", &bytes[..2000])), "no whole safetensors");
}

#[test]
fn saving_makes_a_missing_folder() {
    let scratch = Scratch::new();
    let (path, network) = (scratch.path("new/deeper/net.safetensors"), Network::new(&[4, 2]).unwrap());
    network.save(&path).unwrap();
    assert_eq!(Network::load(path).unwrap(), network);
}

#[test]
fn a_failed_save_leaves_the_old_file_alone() {
    let scratch = Scratch::new();
    let (path, network) = (scratch.file("precious.safetensors", "old"), Network::new(&[4, 2]).unwrap());
    assert_refused(Network { layers: Vec::new(), ..network.clone() }.save(&path), "0 layers");
    assert_refused(network.save(scratch.path("precious.safetensors/net.onnx")), "not saved");
    let mut broken = network.clone();
    broken.layers[0].weights[[1, 1]] = f32::NAN;
    assert_refused(broken.save(&path), "NaN");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_refused(network.save(&path), "read-only");
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(scratch.path("")).unwrap().count()), (b"old".to_vec(), 1));
}

/// The wanted outputs are NumPy's, by each tutorial's own formulas.
#[test]
fn the_tutorials_weights_give_the_tutorials_outputs() {
    let digit =
        Digit { pixels: Array1::range(0.0, 16.0, 1.0).into_shape_with_order((4, 4)).unwrap() / 16.0, label: None };
    let course = Network::load_course(&[fixture("thetas.mat")]).unwrap();
    let book = Network::load_book(fixture("wih.npy"), fixture("who.npy")).unwrap();
    for (network, wanted) in [(course, [0.906349, 0.119673, 0.438469]), (book, [0.24921, 0.272446, 0.802789])] {
        network
            .predict(&digit)
            .unwrap()
            .outputs
            .into_iter()
            .zip(wanted)
            .for_each(|(found, wanted)| assert_near(found, wanted, 1e-5));
    }
    assert_refused(Network::load_book(fixture("who.npy"), fixture("wih.npy")), "layer before it has 10 nodes");
}

#[test]
fn answers_and_histories_export_as_csv() {
    let scratch = Scratch::new();
    ACCURATE.predict_all(&TEST.first(3)).unwrap().save(scratch.path("answers.csv")).unwrap();
    assert_eq!(fs::read_to_string(scratch.path("answers.csv")).unwrap(), "ImageId,Label\n1,7\n2,2\n3,1\n");

    let history = train(Recipe::full_batch().epochs(3), &TRAIN.first(20)).history;
    history.save(scratch.path("history.csv")).unwrap();
    let text = fs::read_to_string(scratch.path("history.csv")).unwrap();
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((rows.len(), rows[0][1], rows[3][0], rows[3][6]), (4, "loss", "3", "0.3"));
    assert_eq!(rows[3][1].parse().ok(), history.final_loss());
}
