"""Play a lesson with PageDown only, and record each step for independent verification."""

import re
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from visualizer.common.i18n import get_language
from visualizer.model.training.history import LOSS_COLUMN
from visualizer.scene.scene import Scene

CHINESE_CHARACTER = re.compile("[\u4e00-\u9fff]")
MAX_TRAINING_STEPS = 400


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=0)


def expit(z):
    return 1 / (1 + np.exp(-z))


class LessonPage(NamedTuple):
    """The state of a lesson step just before the next step opens."""

    scene: Scene
    text: str
    feedback: str  # the suggestion, or a challenge's answer
    panels: tuple
    calculator_logits: np.ndarray
    initial_page: LessonPage | None = None  # the state before training or Show Answer
    correct_choice: str = ""  # the text of the choice that is marked as correct
    answer: str = ""  # that choice in English, whatever the language

    def contains_numbers(self, *numbers):
        return all(number.replace("-", "−") in self.text for number in numbers)

    @property
    def x(self):
        return self.scene.dataset.xy

    @property
    def labels(self):
        return self.scene.dataset.labels.astype(int)

    @property
    def weights(self):
        return self.scene.run.model.output_layer

    @property
    def curve(self):
        return self.scene.run.history.curve[:, LOSS_COLUMN]

    def compute_logits(self, x):
        *hidden_layers, output_layer = self.scene.run.model.layers
        for layer in hidden_layers:
            x = np.maximum(layer[:, :-1] @ x + layer[:, -1:], 0)
        return output_layer[:, :-1] @ x + output_layer[:, -1:]

    def compute_logits_at(self, position):
        return self.compute_logits(np.array(position, float)[:, None])[:, 0]

    @property
    def z(self):
        query_point = self.scene.display.query_point
        assert (query_point is None) == ("calculator" in self.panels), "two inputs would disagree"
        return self.compute_logits_at(query_point) if query_point else self.calculator_logits

    def compute_loss(self, points=slice(None)):
        true_class_probabilities = softmax(self.compute_logits(self.x))[
            self.labels, np.arange(len(self.labels))
        ]
        return -np.log(true_class_probabilities[points]).mean()

    def compute_accuracy(self, points=slice(None)):
        return (self.compute_logits(self.x).argmax(0) == self.labels)[points].mean()

    @property
    def weight_norm(self):
        return np.linalg.norm(self.weights[:, :2])

    def compute_best_linear_loss(self):
        reference = LogisticRegression(alpha=1e-9, tol=1e-9, max_iter=2000).fit(
            self.x.T, self.labels
        )
        return -np.log(
            reference.predict_proba(self.x.T)[np.arange(len(self.labels)), self.labels]
        ).mean()


def format_values(values):
    return f"({', '.join(f'{value:.3f}' for value in values)})"


def read_page(driver, initial_page=None):
    bar = driver.central_widget.lesson_bar
    text, suggestion = (
        raw_text.replace("\xa0", " ").replace("\u2060", "")
        for raw_text in (bar.text_label.text(), bar.feedback_text)
    )
    assert bar.text_label.height() >= bar.text_label.heightForWidth(bar.text_label.width()), (
        f"clipped: {text}"
    )
    interaction = driver.workspace.interaction
    correct_choice = answer = ""
    choices = driver.session.lesson_player.step.choices
    for choice, button in zip(choices, bar.choice_row.buttons, strict=False):
        if button.badge_label.text() == "✓":
            correct_choice = button.text_label.text()
            answer = choice.text.by_language["en"]
    return LessonPage(
        driver.scene,
        text,
        suggestion,
        interaction.panels.staged_ids,
        np.array(interaction.calculator.z),
        initial_page,
        correct_choice,
        answer,
    )


def play_lesson(driver, name):
    """Return a `LessonPage` per step of lesson `name`.

    A challenge's page shows its answer, and its `initial_page` shows the question.
    """
    driver.trigger_action(f"lesson_{name}")
    player = driver.session.lesson_player
    pages = []
    for index in range(len(player.lesson.steps)):
        assert player.step_index == index
        page = read_page(driver)
        if player.step.challenge:
            driver.click_widget(driver.central_widget.lesson_bar.show_answer_button)
            page = read_page(driver, page)
        elif driver.central_widget.lesson_bar.prompt_label.isVisible():
            driver.press_keys("PgDown")
            assert player.step_index == index
            while driver.scene.is_training and driver.scene.run.step < MAX_TRAINING_STEPS:
                step = driver.scene.run.step
                driver.session.training_controller.advance_clock(0.1)
                if driver.scene.run.step == step:  # the step runs on a worker thread
                    driver.wait_until_idle()
            driver.workspace.model_editor.pause_training()
            driver.wait_until_idle()
            page = read_page(driver, page)
        assert (
            bool(CHINESE_CHARACTER.search(page.text)) == (get_language() == "zh")
            and "–" not in page.text.split()
        )
        pages.append(page)
        driver.press_keys("PgDown")
    return pages


def drag_boundary_through(driver, index, position):
    """Drag the boundary at `index` by its midpoint until its line passes through `position`."""
    chart = driver.central_widget.plot_view.chart
    boundary = chart.get_partition(driver.scene).boundaries[index]
    first, second = boundary.class_pair
    normal = (driver.weights[first] - driver.weights[second])[:2]
    midpoint = chart.transform.origin + chart.transform.pixel_size * np.mean(boundary.line, axis=0)
    driver.drag_plot(
        midpoint, midpoint + normal * (normal @ (position - midpoint)) / (normal @ normal)
    )
