"""Files saved by releases 1.0.0 and 1.1.0 open without loss. See tests/golden/README.md."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scene_factories import assert_same_scene
from scene_loading import GOLDEN_DIRECTORY, open_scene

from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.lesson import load_lesson
from visualizer.model.training.history import LOSS_COLUMN
from visualizer.model.training.settings import Settings
from visualizer.scene.scene import DisplayOptions
from visualizer.scene.view_range import ViewRange
from visualizer.storage.recovery_file import load_recovery
from visualizer.storage.scene_file import save_scene
from visualizer.ui.preferences import Preferences

RELEASES = ("1.0.0", "1.1.0")
EXPECTED = {
    (release, name): values
    for release in RELEASES
    for name, values in json.loads(
        (GOLDEN_DIRECTORY / release / "expected.json").read_bytes()
    ).items()
}
# Release 1.1.0 already continued these two scenes differently from 1.0.0. These are its results.
EXPECTED["1.0.0", "sgd"]["loss_after_2_steps"] = 1.3165828043227876
EXPECTED["1.0.0", "adam"]["loss_after_2_steps"] = 1.13011196208556
DISPLAY_1_0 = DisplayOptions(
    view=ViewRange(-5, 4, -3, 6),
    shading="flat",
    temperature=0.5,
    show_weight_vectors=True,
    show_extended_lines=True,
    show_contours=True,
    show_batch=True,
    heatmap_class=2,
    log_loss=True,
    query_point=(0.5, -1.5),
    speed=20,
)
DISPLAY_1_1 = replace(
    DISPLAY_1_0,
    exact_view=True,
    snap_to_grid=True,
    point_numbers=True,
    baseline="least-squares",
    show_log_curve=True,
    camera_angles=(15, 40),
    show_probability_surfaces=True,
    landscape_axes=(1, 0, 2, 1),
)
RELEASE_1_1 = GOLDEN_DIRECTORY / "1.1.0"


def get_scene_path(release, name):
    return GOLDEN_DIRECTORY / release / "scenes" / f"{name}.json"


def assert_matches_release(scene, release, name):
    """Compare the split, the losses and continued training with that release's own results."""
    expected = EXPECTED[release, name]
    run = scene.run
    assert np.flatnonzero(run.points.test_mask).tolist() == expected["test_indices"]
    assert run.train_evaluation.loss == pytest.approx(expected["loss"])
    assert run.test_evaluation.loss == pytest.approx(expected["test_loss"])
    assert run.take_step().take_step().train_evaluation.loss == pytest.approx(
        expected["loss_after_2_steps"]
    )


@pytest.mark.parametrize(("release", "name"), EXPECTED)
def test_scene_keeps_values_and_display_options(release, name):
    path = get_scene_path(release, name)
    content = json.loads(path.read_bytes())
    scene = open_scene(path).scene
    assert scene.dataset.xy.tolist() == [content["points"]["x1"], content["points"]["x2"]]
    assert scene.dataset.labels.tolist() == content["points"]["class"]
    assert scene.dataset.class_names == ["猫", "dog", "bird"]
    assert scene.dataset.axis_titles == ("length", "mass")
    assert [layer.tolist() for layer in scene.run.model.layers] == content["model"]["layers"]
    assert scene.run.history.curve[:, LOSS_COLUMN].tolist() == content["history"]["curve"]["loss"]
    assert scene.reference_curves[0].losses.tolist() == content["ghosts"][0]["loss"]
    assert scene.display == (DISPLAY_1_0 if release == "1.0.0" else DISPLAY_1_1)
    standardize = content["settings"].get("standardize", name in ("sgd", "adam"))
    assert scene.settings == Settings(
        **content["settings"]
        | {"hidden": tuple(content["settings"]["hidden"]), "standardize": standardize}
    )


@pytest.mark.parametrize(("release", "name"), EXPECTED)
def test_scene_keeps_split_and_resumes_training_after_resave(release, name, tmp_path):
    scene = open_scene(get_scene_path(release, name)).scene
    assert_matches_release(scene, release, name)
    save_scene(scene, tmp_path / "again.json")
    assert_matches_release(open_scene(tmp_path / "again.json").scene, release, name)


def test_old_scene_shows_erased_point_when_rewound():
    scene = open_scene(get_scene_path("1.1.0", "gd")).scene
    assert 4 not in scene.dataset.point_ids
    assert scene.run.rewind_to_step(0).at_displayed_step.points.point_ids.tolist() == list(
        range(15)
    )


@pytest.mark.parametrize("release", RELEASES)
def test_recovery_file_keeps_scene_and_path(release):
    document = load_recovery(GOLDEN_DIRECTORY / release / "adam.recovery")
    assert_same_scene(document.scene, open_scene(get_scene_path(release, "adam")).scene)
    assert document.path == Path("week3.json")
    assert document.is_modified


@pytest.mark.parametrize("suffix", ["png", "svg"])
def test_editable_image_keeps_scenes_and_export_options(suffix, create_driver):
    driver = create_driver(RELEASE_1_1 / f"editable.{suffix}")
    assert_same_scene(driver.scene, open_scene(get_scene_path("1.1.0", "adam")).scene)
    driver.trigger_action("export")
    page = driver.dialog.form.page
    is_svg = suffix == "svg"
    assert page.size == (240, 160)
    assert page.panels == (("loss",) if is_svg else ("plane", "probe"))
    assert page.background == ("light" if is_svg else "dark")
    assert page.monochrome is is_svg
    assert (page.title, page.legend, page.hidden_parts) == ("Week 3", False, ("grid",))
    assert (page.scale, page.dpi, page.margin) == (0.4, 300, 2)
    assert page.exact_view and page.origin_axes
    if is_svg:
        first, second = driver.workspace.document.export_options.grid_scenes
        assert (first.title, second.title) == ("First", "Second")
        assert_matches_release(second, "1.1.0", "gd")


def test_lesson_and_its_recovery_file_keep_step():
    saved = load_lesson(str(RELEASE_1_1 / "lesson.toml"))
    recovered = LessonDraft.from_recovery_file(RELEASE_1_1 / "draft.lesson").to_lesson()
    for lesson in (saved, recovered):
        (step,) = lesson.steps
        assert str(lesson.title) == "Week 3"
        assert step.create_render_state().scene.display == DISPLAY_1_1
        assert_matches_release(step.create_render_state().scene, "1.1.0", "adam")


def test_editor_lesson_keeps_its_save_path():
    path = RELEASE_1_1 / "lesson.toml"
    assert LessonDraft.from_file(path).path == path


@pytest.mark.parametrize(("version", "has_old_split"), [(1, True), (2, True), (3, False)])
def test_handwritten_lesson_uses_split_of_its_version(version, has_old_split, tmp_path):
    path = tmp_path / "lesson.toml"
    path.write_text(
        f'version = {version}\ntitle = "T"\n[[step]]\ntext = "T"\ndata = "iris"\n'
        "settings = { test_fraction = 0.2, seed = 1 }"
    )
    test_mask = load_lesson(str(path)).steps[0].create_render_state().scene.run.points.test_mask
    old_mask = (np.arange(150) * (1 + 5**0.5) / 2 + 2**0.5) % 1 < 0.2
    old_mask[[0, 50, 100]] = False
    assert np.array_equal(test_mask, old_mask) is has_old_split


@pytest.mark.parametrize("release", RELEASES)
def test_preferences_are_applied(release, create_driver, home):
    Preferences().flush()
    shutil.copy(GOLDEN_DIRECTORY / release / "preferences.ini", home)
    driver = create_driver(language=None, theme=None)
    assert driver.window.ui_style.theme.background == "#14171c"
    assert driver.window.action_registry["undo"].text() == "撤销"
    assert driver.session.preferences.recent_files == [Path("week3.json"), Path("pets.csv")]
    driver.trigger_action("export")
    page = driver.dialog.form.page
    assert (page.title, page.legend) == ("Week 3", False)
    assert page.panels == (("plane", "loss") if release == "1.0.0" else ("probe", "plane"))
    assert page.hidden_parts == (() if release == "1.0.0" else ("grid",))
