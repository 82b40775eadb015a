"""A part that an export hides is absent from the whole file."""

from dataclasses import replace

import numpy as np
import pytest
from output_readers import create_cluster_scene, read_svg_texts, run_export, save_to_directory

from visualizer.cli import main


@pytest.fixture
def source(tmp_path):
    return save_to_directory(create_cluster_scene(["cat", "dog", "eel"]), tmp_path)


@pytest.mark.parametrize("hidden", ["boundaries", "regions,boundaries"])
def test_weights_panel_omits_equations_of_hidden_boundaries(source, tmp_path, hidden):
    answer = read_svg_texts(run_export(tmp_path / "a.svg", source, "--panels", "weights"))
    question = read_svg_texts(
        run_export(tmp_path / "q.svg", source, "--panels", "weights", "--hide", hidden)
    )
    assert sum(text.endswith("= 0") for text in answer) == 4
    assert question == answer[: answer.index("Boundaries")]


def test_question_does_not_depend_on_misclassified_points(tmp_path):
    files = []
    for sign in (1, -1):
        weights = sign * np.array([[1.0, 0, 0], [-1, 0, 0]])
        source = save_to_directory(
            create_cluster_scene("AB").with_initial_weights(weights, np.ones(2, bool)), tmp_path
        )
        files.append(
            run_export(tmp_path / "q.svg", source, "--hide", "regions,boundaries").read_bytes()
        )
    assert files[0] == files[1]


@pytest.mark.parametrize("step", [10, 60])
def test_prediction_panel_omits_hidden_point_at_query_point(tmp_path, step):
    scene = create_cluster_scene("AB")
    scene = replace(scene, run=scene.run.rewind_to_step(step))
    source = save_to_directory(
        scene.with_display_options(query_point=tuple(scene.dataset.xy[:, 0].tolist())), tmp_path
    )
    answer = read_svg_texts(run_export(tmp_path / "a.svg", source, "--panels", "probe"))
    question = read_svg_texts(
        run_export(tmp_path / "q.svg", source, "--panels", "probe", "--hide", "points")
    )
    assert "y" in answer and "y" not in question and "Logit z" in question


@pytest.mark.parametrize(
    "options",
    [
        "--hide regions --panels planes",
        "--hide boundaries --panels plane,inside",
        "--hide rings --panels inside",
        "--hide points --panels points",
        "--hide points --panels step",
        "--hide boundaries --editable",
        "--hide points --editable",
    ],
)
def test_export_that_would_reveal_hidden_part_is_rejected(source, tmp_path, capsys, options):
    assert main(["export", str(source), "-o", str(tmp_path / "q.png"), *options.split()]) == 2
    assert "hidden part" in capsys.readouterr().err
    assert not (tmp_path / "q.png").exists()


def test_question_from_editable_picture_drops_its_scene_and_panels(source, tmp_path):
    answer = run_export(
        tmp_path / "a.svg", source, "--panels", "plane,weights,results", "--editable"
    )
    question = run_export(tmp_path / "q.svg", answer, "--hide", "regions,boundaries")
    expected = run_export(tmp_path / "expected.svg", source, "--hide", "regions,boundaries")
    assert question.read_bytes() == expected.read_bytes()
    assert b"<metadata" not in question.read_bytes()
