"""Figures that come at once, and that change in place."""

import json

import pytest
from helpers import run


def kinds(outcome):
    return [output["output_type"] for output in outcome.outputs]


def test_show_keeps_its_place_among_the_text(kernel):
    outcome = kernel.execute('for k in 0..3 { print!("label {k}"); train.digit(k)?.show(); } train.len()')
    assert kinds(outcome) == ["stream", "display_data"] * 3 + ["execute_result"]
    assert outcome.pictures == [kernel.execute(f"train.digit({k})?").pictures[0] for k in range(3)]


@pytest.mark.parametrize("job", ["epochs(25).train(&train)?", "sweep().hidden(&[50, 200]).seeds(4).train(&train)?"])
def test_a_long_job_is_live_and_leaves_one_output(kernel, job):
    frames = set()
    request = kernel.send(f'println!("before"); Recipe::per_sample().{job}')
    outcome = kernel.wait(request, lambda so_far: frames.update(so_far.pictures if "s left" in so_far.text else []))
    assert len(frames) > 1 and kinds(outcome) == ["stream", "execute_result"] and "left" not in outcome.text


def test_a_long_run_that_is_not_shown_leaves_its_curves(kernel):
    outcome = kernel.execute("let run: Run = Recipe::per_sample().epochs(25).train(&train)?;")
    assert outcome.pictures == kernel.execute("run").pictures


def test_short_and_quiet_runs_show_nothing(kernel):
    cell = "Recipe::fast().epochs(1).train(&train.first(9000))?; Recipe::per_sample().epochs(9).quiet().train(&train)?;"
    assert kernel.execute(cell).outputs == []


def test_a_live_figure_ends_on_its_last_frame(kernel):
    frame = "Figure::default().titled(&k.to_string())"
    loop = f"let live: Live = train.figure().live(); for k in 0..=200_000 {{ live.update(&{frame}); }} live"
    outcome = kernel.execute(loop)
    assert outcome.pictures == kernel.execute(f"let k: u32 = 200_000; {frame}").pictures
    assert 0 < outcome.updates < 1000
    assert kernel.execute("live.update(&train.figure());").updates == 1


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("train.digit(k % 100)?.show();", "Left out: 9800 figures"),
        ('for j in 0..300 { println!("{k} {j}"); }', "9999 299"),
        ('eprintln!("{k}"); println!("{k}");', "Left out: 0 figures"),
        ('print!("{}", "x".repeat(9999));', "Left out: 0 figures and 1 lines"),
    ],
)
def test_a_flood_is_bounded(kernel, body, ending):
    outcome = kernel.execute(f"for k in 0..10_000 {{ {body} }} train")
    assert outcome.ok and ending in outcome.text and outcome.outputs[-1]["output_type"] == "execute_result"
    assert len(outcome.outputs) < 510 and len(json.dumps(outcome.outputs)) < 2_000_000


def test_another_crates_rich_output_shows_each_time(kernel):
    block = r'println!("EVCXR_BEGIN_CONTENT text/html\n<b>{k}</b>\nEVCXR_END_CONTENT");'
    outcome = kernel.execute(f"for k in 0..2 {{ {block} }}")
    assert [output["data"] for output in outcome.outputs] == [{"text/html": f"<b>{k}</b>"} for k in range(2)]
    assert run(kernel, 'println!("a")') == "a\n"


def test_plotters_runs_without_a_dependency_of_its_own(kernel):
    drawing = """((320, 240), |root| {
        let mut builder = ChartBuilder::on(&root);
        builder.caption("Labels", ("Arial", 20).into_font()).x_label_area_size(30);
        let mut chart = builder.build_cartesian_2d((0u32..9).into_segmented(), 0u32..5)?;
        chart.configure_mesh().draw()?;
        chart.draw_series(Histogram::vertical(&chart).style(RED.mix(0.5).filled()).data([(3, 1), (4, 2)]))?;
        Ok(())
    })"""
    outcome = kernel.execute(f"extern crate plotters;\nuse plotters::prelude::*;\nlet svg = evcxr_figure{drawing}; svg")
    assert "<svg" in outcome.outputs[0]["data"]["text/html"], outcome.text
    assert kernel.execute(f"Figure::draw{drawing}?.beside(train.digit(kept as usize)?.figure())").pictures
