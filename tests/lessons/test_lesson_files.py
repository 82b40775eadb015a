"""Test user-written lesson files: the format, validation errors and ways to open them."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from visualizer.common.errors import InputError
from visualizer.common.i18n import set_language
from visualizer.lessons import scene_config
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.lesson import get_builtin_lessons, load_lesson
from visualizer.lessons.placeholders import BREAKDOWN_METRICS, PLACEHOLDER, SCENE_METRICS
from visualizer.lessons.scene_config import SCENE_KEYS, TRAINING_MODES
from visualizer.scene.interaction_state import STEP_BLOCKS
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.scene_file import save_scene

MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text("utf-8")
EXAMPLE = re.search("```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
# The offscreen platform logs this warning whenever a file dialog opens.
pytestmark = pytest.mark.qt_log_ignore(".*propagateSizeHints")
TWO_POINTS = "points = [[-1, 0, 1], [1, 0, 2]]\n"

# Runs the real command, and prints the lesson's title once the window is up.
LAUNCH_SCRIPT = """
import sys
from visualizer.cli import main
from visualizer.rendering.application import get_application
from PySide6.QtCore import QTimer

def print_lesson_title():
    widgets = get_application().topLevelWidgets()
    (window,) = [widget for widget in widgets if hasattr(widget, "central_widget")]
    window.redraw()
    lesson_bar = window.central_widget.lesson_bar
    print(lesson_bar.title_label.text(), lesson_bar.isVisible())
    window.close()
    get_application().quit()

get_application()
QTimer.singleShot(0, print_lesson_title)
sys.exit(main())
"""


@pytest.fixture
def write_lesson(tmp_path):
    def write_file(content, encoding="utf-8"):
        path = tmp_path / "mine.toml"
        path.write_text(content, encoding)
        return str(path)

    return write_file


def create_two_step_lesson(keys, text="Look."):
    return f'title = "Mine"\n[[step]]\ntext = "Hello."\n[[step]]\ntext = "{text}"\n{keys}\n'


def load_last_step(path):
    step = load_lesson(path).steps[-1]
    state = step.scene_config.create_render_state()
    return state.scene, step.format_text_and_suggestion(state)[0]


def open_lesson_from_menu(driver, path):
    driver.trigger_action("open_lesson")
    driver.enter_file_name(path, "Open")


def test_documented_example_opens_from_menu(create_driver, write_lesson):
    driver = create_driver()
    open_lesson_from_menu(driver, write_lesson(EXAMPLE))
    assert driver.central_widget.lesson_bar.title_label.text() == "Apples and pears"
    assert "0.693" in driver.central_widget.lesson_bar.text_label.text()
    driver.press_keys("PgDown")
    assert driver.scene.is_playing
    driver.press_keys("PgDown")
    assert driver.central_widget.lesson_bar.step_count_label.text() == "2 / 3"
    assert "pear" in driver.central_widget.lesson_bar.text_label.text()


def test_invalid_lesson_from_menu_is_reported_and_keeps_scene(create_driver, write_lesson):
    driver = create_driver()
    user_scene = driver.scene
    open_lesson_from_menu(driver, write_lesson(create_two_step_lesson('panel = "wieghts"')))
    assert "mine.toml" in driver.status_text and "step 2 > panel" in driver.status_text
    assert driver.scene is user_scene


def test_command_line_opens_lesson_file(write_lesson):
    command = [
        sys.executable,
        "-c",
        LAUNCH_SCRIPT,
        "--lang",
        "en",
        "--lesson",
        write_lesson(EXAMPLE),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (0, "Apples and pears True\n"), result.stderr


def test_command_line_reports_invalid_lesson_in_one_line(write_lesson):
    command = [
        sys.executable,
        "-m",
        "visualizer",
        "--lesson",
        write_lesson(create_two_step_lesson("steps = -1")),
    ]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and "step 2 > steps" in line


@pytest.mark.parametrize(
    ("keys", "key_path"),
    [
        ("pannel = 1", "pannel"),
        ("classes = []", "classes"),
        ('classes = ["A", "A"]', "classes"),
        ('classes = ["A", {}]', "classes 2"),
        ('classes = ["A", { fr = "B" }]', "classes 2 > fr"),
        ("points = [[0, 0, 1], [0, 0]]", "points 2"),
        ("points = [[0, nan, 1]]", "points 1 2"),
        ('classes = ["A", "B"]\npoints = [[0, 0, 3]]', "points 1 3"),
        ('data = "missing.csv"', "data"),
        ('data = ""', "data"),
        ('data = "xor"\n' + TWO_POINTS, "points"),
        ('data = "iris"\nnoise = 2', "noise"),
        ('data = "xor"\ncount = 100000\nsteps = 10000', "steps"),
        ('data = "xor"\nweights = [[1, 2, 3]]', "weights"),
        ('data = "xor"\nweights = [[1, 2, 3], [1, 2, 3]]\nsettings.hidden = [3]', "weights"),
        ('data = "xor"\nsettings.hidden = [3]\ntrain = "solve"', "train"),
        ('data = "xor"\nprobabilities = [[0.5, 0.5]]', "probabilities"),
        ("probabilities = []", "probabilities"),
        (TWO_POINTS + "probabilities = [[1, 0], [0, 1]]", "probabilities"),
        (TWO_POINTS + "ghosts = [{ settings.lr = 1 }]", "ghosts 1 > steps"),
        ("ghosts = [{ steps = 5 }]", "ghosts"),
        ('train = "solve"', "train"),
        ("train = true", "train"),
        ("select = 1", "select"),
        ('before = "Guess."', "before"),
        ('blocks = ["X", "W"]', "blocks 2"),
        ('controls = "yes"', "controls"),
        ("settings.lr = 0", "settings > lr"),
        ("display.view = [1, 0, 0, 1]", "display > view"),
        ("calculator.z = [1]", "calculator > z"),
        ("calculator.pixels = [1, 2, 3, 4]", "calculator > weights"),
        ("calculator = { z = [1, 2], probabilities = [0.5, 0.5] }", "calculator > probabilities"),
        ("calculator = { z = [1, 2], true_class = 3 }", "calculator > true_class"),
        ('try = "{loss}"', "try"),
        ('try.zh = "{a0}"', "try > zh"),
        ('try = "{J2}"', "try"),
        pytest.param("try = '" + "word " * 200 + "'", "try", id="long"),
    ],
)
def test_invalid_value_is_reported_with_key_path(write_lesson, keys, key_path):
    with pytest.raises(InputError, match=f"mine.toml is invalid: step 2 > {key_path}: "):
        load_lesson(write_lesson(create_two_step_lesson(keys)))


@pytest.mark.parametrize(
    ("content", "encoding", "expected_message"),
    [
        ("", "utf-8", "step: expected a list"),
        ('[[step]]\ntext = "Hello."', "utf-8", "title: expected text"),
        (create_two_step_lesson("data = xor"), "utf-8", "line 6"),
        (create_two_step_lesson("", "小鸡"), "gbk", "as UTF-8"),
    ],
)
def test_non_lesson_file_is_rejected(write_lesson, content, encoding, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_lesson(write_lesson(content, encoding))


def test_unknown_lesson_name_lists_builtin_lessons():
    with pytest.raises(InputError, match="scores, hardmax"):
        load_lesson("softmax")


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "points = []\nsteps = 3",
        'train = "play"',
        "points = [[0, 0, 1]]\nsteps = 3\nselect = 1",
        "weights = [[1, 0, 0], [0, 1, 0]]\ndisplay.probe = [1, 1]",
        TWO_POINTS + "settings = { hidden = [3], test_fraction = 0.5 }\nsteps = 2\nselect = 1",
        "calculator = { probabilities = [0.2, 0.8], true_class = 1 }",
    ],
)
def test_every_placeholder_formats_for_minimal_scene(write_lesson, keys):
    text = " ".join(f"{{{name}}}" for name in (*SCENE_METRICS, *BREAKDOWN_METRICS, "a9"))
    _, step_text = load_last_step(write_lesson(create_two_step_lesson(keys, text)))
    assert not re.search("{|nan|inf", step_text)


def test_byte_order_mark_and_single_language_are_accepted(write_lesson):
    keys = 'classes = [{ zh = "猫" }, "B"]\n' + TWO_POINTS + "select = 1"
    assert (
        load_last_step(write_lesson(create_two_step_lesson(keys, "{name1} {L}"), "utf-8-sig"))[1]
        == "猫 0.693"
    )


def test_csv_path_is_relative_to_lesson(write_lesson, tmp_path):
    (tmp_path / "fruit.csv").write_text("w,h,kind\n1,2,fig\n2,3,fig\n5,1,plum\n6,2,plum\n")
    scene, step_text = load_last_step(
        write_lesson(create_two_step_lesson('data = "fruit.csv"\ntrain = "solve"', "{accuracy}"))
    )
    assert (scene.dataset.class_names, step_text) == (["fig", "plum"], "100%")


def test_json_table_path_is_relative_to_lesson(write_lesson, tmp_path):
    (tmp_path / "fruit.json").write_text('[[1, 2, "fig"], [2, 4, "fig"], [5, 1, "plum"]]')
    scene, _ = load_last_step(write_lesson(create_two_step_lesson('data = "fruit.json"')))
    assert scene.dataset.class_names == ["fig", "plum"]


def test_scene_path_is_relative_to_lesson(write_lesson, tmp_path):
    save_scene(Scene.from_dataset(make_dataset("xor")), tmp_path / "xor.json")
    scene, _ = load_last_step(write_lesson(create_two_step_lesson('data = "xor.json"')))
    assert len(scene.dataset) == 200


def test_manual_lists_every_key_and_placeholder():
    names = [*SCENE_KEYS, *STEP_BLOCKS, *(f'"{mode}"' for mode in TRAINING_MODES)]
    names += [f"{{{name}}}" for name in (*SCENE_METRICS, *BREAKDOWN_METRICS)]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_translations_use_same_placeholders_and_numbers(name):
    steps = load_lesson(name).steps
    texts = (
        localized_text
        for step in steps
        for localized_text in (step.text, step.suggestion, step.pre_training_text)
    )
    for localized_text in filter(str, texts):
        english = localized_text.by_language["en"]
        chinese = localized_text.by_language["zh"]
        assert set(PLACEHOLDER.findall(english)) == set(PLACEHOLDER.findall(chinese))
        assert set(re.findall(r"\d+\.\d+", english)) == set(re.findall(r"\d+\.\d+", chinese))


def load_first_step(tmp_path, text):
    (tmp_path / "old.toml").write_text(text, "utf-8")
    step = load_lesson(str(tmp_path / "old.toml")).steps[0]
    state = step.scene_config.create_render_state()
    return state.scene, step.format_text_and_suggestion(
        state, is_question_open=step.scene_config.is_training_deferred
    )[0]


@pytest.mark.parametrize(
    ("keys", "version_1_text", "version_2_text"),
    [
        (
            'settings = { optimizer = "sgd", batch_size = 150, start = "zero" }\nsteps = 100',
            "0.375",
            "0.657",
        ),
        ('settings = { optimizer = "gd", start = "zero" }\nsteps = 100', "0.657", "0.657"),
        ('train = "next"', "1.099", "–"),
        ("settings.hidden = [4]", "1.099", "–"),
    ],
)
def test_version_1_lesson_keeps_its_values(tmp_path, keys, version_1_text, version_2_text):
    lesson = f'title = "Old"\n[[step]]\ntext = "{{J}}"\ndata = "iris"\n{keys}'
    assert load_first_step(tmp_path, lesson)[1] == version_1_text
    assert load_first_step(tmp_path, f"version = 2\n{lesson}")[1] == version_2_text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_release_1_lesson_keeps_its_text_after_editor_resave(tmp_path, language):
    """The expected texts are the output of release 1.0."""
    directory = Path(__file__).parent / "version_1"
    expected_texts = json.loads((directory / "rates-texts.json").read_bytes())[language]
    set_language(language)
    LessonDraft.from_file(directory / "rates.toml").save(copy := tmp_path / "copy.toml")
    for path in (directory / "rates.toml", copy):
        steps = load_lesson(str(path)).steps
        assert [
            list(
                step.format_text_and_suggestion(
                    step.create_render_state(), step.scene_config.is_training_deferred
                )
            )
            for step in steps
        ] == expected_texts


def test_slow_step_loads_in_background_and_can_be_canceled(
    create_driver, write_lesson, monkeypatch
):
    driver = create_driver()
    release_event = threading.Event()
    reference_curves = ", ".join(["{ settings.lr = 0.01, steps = 300 }"] * 2)
    driver.drop(
        write_lesson(create_two_step_lesson(f'data = "overlap"\nghosts = [{reference_curves}]'))
    )
    monkeypatch.setattr(
        scene_config,
        "train_run",
        lambda *arguments: release_event.wait(60) and train_run(*arguments),
    )
    driver.window.action_registry["next"].trigger()
    assert driver.session.jobs.foreground_jobs and driver.session.lesson_player.step_index == 0
    driver.session.cancel_jobs()
    release_event.set()
    driver.wait_until_idle()
    assert driver.session.lesson_player.step_index == 0
    driver.trigger_action("next")
    assert [curve.steps[-1] for curve in driver.scene.reference_curves] == [300, 300]


@pytest.mark.parametrize(
    ("command", "expected_name"), [("next", "boundaries"), ("previous", "scores")]
)
def test_adjacent_lesson_loads_off_main_thread(create_driver, monkeypatch, command, expected_name):
    driver = create_driver()
    threads = []
    start_index = -1 if command == "next" else 0
    expected_index = 0 if command == "next" else -1
    driver.session.lesson_player.open(load_lesson("hardmax"), start_index)
    driver.wait_until_idle()

    def record_thread_and_load(*arguments):
        threads.append(threading.current_thread())
        return load_lesson(*arguments)

    monkeypatch.setattr("visualizer.lessons.player.load_lesson", record_thread_and_load)
    driver.trigger_action(command)
    player = driver.session.lesson_player
    assert player.lesson.name == expected_name and threading.main_thread() not in threads
    assert len(threads) == 1 and player.step is player.lesson.steps[expected_index]
