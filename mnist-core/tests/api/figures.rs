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
        // A title alone would pass if the top counted.
        let body = bitmap(&figure).slice(s![90.., ..]).iter().filter(|&&red| red < 160).count();
        assert!(body > 1500 && saved(&figure, "a.png").len() < 1_500_000, "{words}: {body} dark pixels");
    }
}

#[test]
fn odd_values_still_draw() {
    let wild = [0.0, 1e-300, -1e308, 1e308, 1.0, 1.0 + f64::EPSILON, f64::NAN, f64::INFINITY];
    for (a, b) in wild.iter().flat_map(|&a| wild.map(|b| (a, b))) {
        let figure = Chart::new("", "").line("", &[(a, b), (b, a)]).figure();
        assert_eq!(blue_pixels(&figure).is_empty(), !a.is_finite() || !b.is_finite(), "{a} and {b}");
        assert!(!svg(&figure).contains("NaN"));
    }
    let blot = |shape| Digit { pixels: Array2::from_elem(shape, f32::NAN), label: None };
    for (figure, words) in [
        (blot((0, 0)).pixel_grid(), "No label"),
        (blot((1, 5000)).figure(), "<image"),
        (blot((300, 2)).pixel_grid(), "Too many pixels"),
        (TEST.first(0).figure(), "0 images"),
        (TEST.first(0).by_class().titled("Empty"), "Empty"),
        (train(Recipe::fast().epochs(0), &TEST.first(3)).figure(), "\nepochs\n"),
        (Figure::compare(&[] as &[Run]), "\nLoss\n"),
        (Figure::bars("", &wild.map(|value| ("", value))), "\n1e308\n"),
        (Figure::bars("None", &[] as &[(&str, f64)]), "None"),
        (Network::new(&[3, 2]).unwrap().figure(), "6 parameters"),
    ] {
        assert!(svg(&figure).contains(words) && !svg(&figure).contains("NaN\""), "{words}");
        assert!(bitmap(&figure).iter().any(|&red| red < 100), "{words}");
    }
}

/// Across and down on screen, for the first line's colour.
fn blue_pixels(figure: &Figure) -> Vec<(f64, f64)> {
    let drawn = bitmap(figure);
    // Text fades through every shade of red, but never has a run of this one.
    let is_blue =
        |&(y, x): &(usize, usize)| x > 0 && y > 0 && [[y, x], [y, x - 1], [y - 1, x]].iter().all(|&it| drawn[it] == 37);
    ndarray::indices(drawn.dim()).into_iter().filter(is_blue).map(|(y, x)| (x as f64 / 2.0, y as f64 / 2.0)).collect()
}

/// Across and down on screen, for each label with this text.
fn labels(figure: &Figure, text: &str) -> Vec<(f64, f64)> {
    let number = |tag: &str, name: &str| {
        tag.split(name).nth(1).unwrap().split('"').next().unwrap().parse::<f64>().unwrap() / 8.0
    };
    let svg = svg(figure);
    let tags = svg.split("<text").filter(|tag| tag.contains(&format!(">\n{text}\n<")));
    tags.map(|tag| (number(tag, " x=\""), number(tag, " y=\""))).collect()
}

#[test]
fn a_curve_lands_where_its_axes_say() {
    let parabola: Vec<_> = (0..=100).map(|step| f64::from(step) / 10.0).map(|x| (x, 100.0 + 10.0 * x * x)).collect();
    let figure = Chart::new("", "").line("", &parabola).figure();
    let (x_at, y_at) = (|text| labels(&figure, text)[0].0, |text| labels(&figure, text)[0].1);
    let across = |x: f64| x_at("2") + (x - 2.0) / 6.0 * (x_at("8") - x_at("2"));
    let down = |y: f64| y_at("200") + (y - 200.0) / 800.0 * (y_at("1000") - y_at("200"));
    let wanted: Vec<_> = parabola.iter().map(|&(x, y)| (across(x), down(y))).collect();
    let drawn = blue_pixels(&figure);
    let is_near = |a: &(f64, f64), all: &[(f64, f64)], most| all.iter().any(|b| (a.0 - b.0).hypot(a.1 - b.1) < most);
    assert!(
        wanted.iter().all(|point| is_near(point, &drawn, 1.5))
            && drawn.iter().all(|pixel| is_near(pixel, &wanted, 4.0))
    );
}

#[test]
fn a_drawing_with_plotters_composes_with_a_figure() {
    use mnist_core::plotters::prelude::*;
    let square =
        Figure::draw((40, 30), |root| Ok(root.draw(&Rectangle::new([(10, 10), (20, 20)], BLACK.mix(0.5).filled()))?));
    let drawn = bitmap(&Figure::matrix(&Array2::zeros((28, 28))).beside(square.unwrap()));
    let grey: Vec<_> = drawn.indexed_iter().filter(|(_, red)| red.abs_diff(128) < 2).map(|(place, _)| place).collect();
    assert_eq!(grey[0], (2 * (16 + 10), 2 * (16 + 224 + 28 + 10)));
    assert_near(grey.len() as f64, 400.0, 0.11);
    assert_refused(Figure::draw((9, 9), |_| Err("no ink".into())), "no ink");
    assert_refused(Figure::draw((0, 9), |_| Ok(())), "0×9");
}

#[test]
fn plotters_writes_text_into_a_png_file() {
    use mnist_core::plotters::prelude::*;
    let scratch = Scratch::new();
    let root = BitMapBackend::new(&scratch.path("a.png"), (60, 60)).into_drawing_area();
    root.fill(&WHITE).unwrap();
    root.draw(&Text::new("3", (20, 10), ("Arial", 50))).unwrap();
    root.present().unwrap();
    assert_eq!(ACCURATE.predict(&Digit::from_picture(scratch.path("a.png")).unwrap()).unwrap().label, 3);
}

/// This needs a Chinese font, such as Debian's fonts-droid-fallback.
#[test]
fn text_in_other_scripts_shows() {
    let drawn = |title| bitmap(&Figure::default().titled(title));
    let dark_rows =
        |title| drawn(title).outer_iter().filter(|row| row.iter().filter(|&&red| red < 160).count() > 15).count();
    assert_eq!(drawn("\u{10fffd}"), drawn("?"));
    if drawn("一") == drawn("?") {
        assert!(std::env::var_os("CI").is_none(), "this machine has no Chinese font");
        return;
    }
    // One stroke, and three.
    assert!(dark_rows("一") > 0 && dark_rows("三") > 2 * dark_rows("一"));
}

#[test]
fn a_tunings_figure_follows_its_trials() {
    let sweep = Recipe::per_sample().epochs(1).sweep().hidden(&[5, 20]).learning_rate(&[0.1, 0.3]);
    let mut tuning = sweep.train(&TEST.first(300)).unwrap();
    let before = bitmap(&tuning.figure());
    tuning.trials.reverse();
    assert_eq!(bitmap(&tuning.figure()), before);
    tuning.trials.retain(|trial| trial.values[0] == 5.0);
    assert!(labels(&tuning.figure(), "20").is_empty() && labels(&tuning.figure(), "5").len() == 1);
    tuning.trials[0].values.clear();
    assert!(labels(&tuning.figure(), "0.3").is_empty());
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
