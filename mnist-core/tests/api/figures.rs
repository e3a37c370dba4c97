//! Figures draw what they should, for ordinary values and odd ones.

use crate::support::*;
use mnist_core::prelude::*;

fn saved(figure: &Figure, name: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    figure.save(scratch.path(name)).unwrap();
    std::fs::read(scratch.path(name)).unwrap()
}

fn svg(figure: &Figure) -> String {
    String::from_utf8(saved(figure, "a.svg")).unwrap()
}

/// The red channel.
fn bitmap(figure: &Figure) -> Array2<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(saved(figure, "a.png"))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!(frame.color_type, png::ColorType::Rgb, "an opaque figure reads in any theme");
    Array2::from_shape_vec((frame.height as usize, frame.width as usize), bytes.into_iter().step_by(3).collect())
        .unwrap()
}

#[test]
fn a_digit_is_drawn_upright_and_crisp() {
    let mut pixels = Array2::zeros((28, 28));
    pixels[[2, 20]] = 1.0;
    let drawn = bitmap(&Figure::matrix(&pixels));
    let dark: Vec<_> = drawn.indexed_iter().filter(|(_, red)| **red < 200).map(|(place, _)| place).collect();
    assert_eq!((dark.len(), dark[0]), (16 * 16, (32 + 2 * 16, 32 + 20 * 16)));
}

#[test]
fn figures_say_what_they_show() {
    let (test, recipe) = (TEST.first(300), Recipe::per_sample().epochs(1).quiet());
    let (run, other) = (
        train(recipe.clone().validation(&test), &TRAIN.first(600)),
        train(recipe.clone().learning_rate(50), &TRAIN.first(600)),
    );
    let (network, digit, score) = (&run.network, test.digit(0).unwrap(), run.network.score(&test).unwrap());
    let j = Recipe::per_sample().hidden(&[3]).cost_function(&test.first(2)).unwrap();
    let sweep = recipe.sweep().learning_rate(&[0.1, 1e36]).seeds(2);
    for (figure, words) in [
        (digit.figure(), "Label 7".into()),
        (digit.pixel_grid(), "\n254\n".into()),
        (TEST.gallery(), "9880 are left out".into()),
        (test.by_class(), format!("of {}", test.labels().unwrap().iter().filter(|&&label| label == 3).count())),
        (run.figure(), "validation".into()),
        (other.figure(), "saturated".into()),
        (Figure::compare(&[&run, &other]), "\nlearning rate 50.0\n".into()),
        (ACCURATE.predict(&digit).unwrap().figure(), "Answer 7: right".into()),
        (score.figure(), format!("{} of 300 right", score.right())),
        (score.gallery(0..1), "7 → 7".into()),
        (j.check_gradient(&j.start()).unwrap().figure(), "Layer 1: wrong".into()),
        (sweep.train(&test).unwrap().figure(), "diverged".into()),
        (sweep.hidden(&[10, 20]).train(&test).unwrap().figure(), "Best: learning rate 0.1, hidden".into()),
        (network.show_weights().unwrap(), "80 are left out".into()),
        (ACCURATE.show_activations(&digit).unwrap(), "Hidden 2: 64 nodes".into()),
        (ACCURATE.show_evidence(&digit).unwrap(), "Answer 7".into()),
        (network.show_imagination().unwrap(), "backwards".into()),
        (Stages::from_picture(fixture("seven.bmp")).unwrap().figure(), "Fitted".into()),
    ] {
        let words: String = words;
        assert!(svg(&figure).contains(&words), "{words}");
        assert!(bitmap(&figure).iter().any(|&red| red < 100) && saved(&figure, "a.png").len() < 1_500_000, "{words}");
    }
}

#[test]
fn odd_values_still_draw() {
    let wild = [0.0, 1e-300, -1e308, 1e308, 1.0, 1.0 + f64::EPSILON, f64::NAN, f64::INFINITY];
    let mut figures: Vec<_> =
        wild.iter().flat_map(|&a| wild.map(|b| Chart::new("", "").line("", &[(a, b), (b, a)]).figure())).collect();
    let untrained = train(Recipe::fast().epochs(0), &TEST.first(3));
    let shapes =
        [(0, 0), (1, 5000), (300, 2)].map(|shape| Digit { pixels: Array2::from_elem(shape, f32::NAN), label: None });
    figures.extend(shapes.iter().flat_map(|digit| [digit.figure(), digit.pixel_grid()]));
    figures.extend([
        TEST.first(0).figure(),
        TEST.first(0).by_class(),
        untrained.figure(),
        Figure::compare(&[] as &[Run]),
    ]);
    figures.extend([Figure::bars("", &wild.map(|value| ("", value))), Network::new(&[3, 2]).unwrap().figure()]);
    for figure in figures {
        assert!(bitmap(&figure).len() >= 64 * 64 && !svg(&figure).contains("NaN\""));
    }
}

#[test]
fn titles_stay_text() {
    let figure = Figure::default().titled("<script>\"&\0\nEVCXR_BEGIN_CONTENT text/html");
    assert!(svg(&figure).contains("&lt;script&gt;&quot;&amp;") && !svg(&figure).contains(['\0']));
    assert!(!format!("{figure:?}").contains("EVCXR_") && !format!("{figure:?}").contains('\n'));
    assert_refused(figure.save(Scratch::new().path("a.jpg")), ".png or .svg");
}

#[test]
fn an_animation_has_frames() {
    let scratch = Scratch::new();
    train(Recipe::per_sample().hidden(&[3]), &TRAIN.first(600))
        .animation()
        .unwrap()
        .save(scratch.path("a.png"))
        .unwrap();
    let reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(scratch.path("a.png")).unwrap())).read_info().unwrap();
    assert!(reader.info().animation_control.unwrap().num_frames > 5);
}
