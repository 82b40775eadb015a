"""Verdicts and diagnoses, against an independent numpy loop."""

import re

import numpy as np
import pytest
from grading.homework import (
    CLASS_NAMES,
    STEP_COUNT,
    create_key,
    format_log,
    format_rows,
    train_model,
)
from grading.test_grading_formats import LOG_TEMPLATES

from visualizer.common.errors import CanceledError
from visualizer.grading.grader import grade_text

TEMPLATE = "step {step}: loss {loss:.4f}"
LOSSES, _, WEIGHTS = train_model()


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return create_key(tmp_path_factory.mktemp("key"))


def test_steps_thinned_out_of_the_history_are_compared(tmp_path):
    losses = train_model(step_count=4000, learning_rate=0.2)[0]
    text = format_log(TEMPLATE, losses, range(0, 4001, 1000))
    grade = grade_text(create_key(tmp_path, step_count=4000), text)
    assert (grade.diagnosis, grade.first_mismatch_step) == ("learning_rate", 1000)
    assert "matches learning rate 0.2; expected 0.1" in grade.message


@pytest.mark.parametrize(
    ("text", "status", "diagnosis", "step"),
    [
        ("1.0986" + "\nnan" * 20, "incorrect", "not_finite", 1),
        (format_log(TEMPLATE, LOSSES, range(2)), "incomplete", None, None),
        (format_log(TEMPLATE, LOSSES, range(0, 50, 10)), "incomplete", None, None),
        (format_log(TEMPLATE, LOSSES, range(0, 60, 10)), "correct", None, None),
        (format_log("{loss:.0f}", LOSSES, range(21)), "incomplete", None, None),
        (format_log("{loss:.1f}", LOSSES, range(61)), "incomplete", None, None),
        (
            format_log(TEMPLATE, LOSSES, range(60)) + f"\nstep 60: loss {LOSSES[60]}",
            "correct",
            None,
            None,
        ),
        (format_log(TEMPLATE, LOSSES, range(60)) + "\nstep 60: loss 0.1234", "incorrect", None, 60),
        (
            format_log(TEMPLATE, LOSSES, range(61)) + "\nstep 9999999: loss 0.1",
            "incomplete",
            None,
            None,
        ),
        (format_log(TEMPLATE, -LOSSES, range(61)), "incorrect", None, 0),
        (
            format_log(TEMPLATE, LOSSES, range(61)) + f"\nW = {WEIGHTS * 1.1}",
            "incorrect",
            None,
            None,
        ),
        (str(train_model(gradient_factor=21)[2]), "incorrect", "sum_instead_of_mean", None),
        (str(train_model(step_count=59)[2]), "incorrect", "step_count", None),
        (str(train_model(learning_rate=0.137)[2]), "incorrect", "learning_rate", None),
        (f"final loss {LOSSES[60]}, W = {WEIGHTS.tolist()}", "correct", None, None),
        (f"final loss {LOSSES[60]}, W = {(2 * WEIGHTS).tolist()}", "incorrect", None, None),
        (f"W = {(2 * WEIGHTS).tolist()}, final loss {LOSSES[60]}", "incorrect", None, None),
        (f"initial loss 0.9123, final loss {LOSSES[60]}", "incorrect", None, 0),
        (f"final loss {LOSSES[60]:.4f}, initial loss {LOSSES[0]:.4f}", "correct", None, None),
        (f"final loss {LOSSES[0]:.4f}, initial loss {LOSSES[60]:.4f}", "incorrect", None, 60),
        (f"Initial loss: {LOSSES[0]:.4f}", "incomplete", None, None),
        (f"Initial loss: {LOSSES[0]:.4f}\nW = {WEIGHTS}", "correct", None, None),
        (f"W = {WEIGHTS[:, :2]}", "incomplete", None, None),
        (str(WEIGHTS[:, :2].T), "incomplete", None, None),
        (f"W = {WEIGHTS[:, :2] * 1.1}", "incorrect", None, None),
        (str(train_model(updates_bias=False)[2][:, :2]), "incorrect", "bias_not_updated", None),
        (f"Final loss: {train_model(learning_rate=0.137)[0][60]:.6f}", "incorrect", None, 60),
        (f"Test accuracy: 0.9, W = {WEIGHTS.tolist()}", "correct", None, None),
        (f"loss {LOSSES[60]}\naccuracy 0.9, W = {(2 * WEIGHTS).tolist()}", "incorrect", None, None),
        (f"# Exported: 2026-07-05\n{format_rows(WEIGHTS)}", "correct", None, None),
        (f"step,loss\n0,#DIV/0!\n60,{LOSSES[60]}", "incorrect", "not_finite", 0),
        (format_rows(np.full((3, 3), 1e17)), "incorrect", "step_count", None),
        (str(WEIGHTS * np.nan), "incorrect", "not_finite", None),
        ("w2,w1,b\n" + format_rows(WEIGHTS), "incorrect", None, None),
        (format_rows(WEIGHTS, labels=CLASS_NAMES[::-1]), "incorrect", None, None),
        ("foo,bar,baz\n" + format_rows(WEIGHTS), "unreadable", None, None),
        (str(np.linspace(1, 0.1, 2000)), "unreadable", None, None),
        ("7" * 40_000, "unreadable", None, None),
        ("No results.", "unreadable", None, None),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_verdict(key, text, status, diagnosis, step):
    grade = grade_text(key, text)
    assert (grade.status, grade.diagnosis, grade.first_mismatch_step) == (status, diagnosis, step)


@pytest.mark.parametrize(
    "template",
    [
        "{step},({loss:.4f})",
        "{step}\t{loss:.4f}-",
        "step {step}: loss = - {loss:.4f}",
        "step {step}: loss: -tensor({loss:.4f})",
        "step {step}: loss {loss:.4f}×10^-3",
        "step {step}: loss {loss:.4f}D+02",
        "step-{step} loss--{loss:.4f}",
        "step {step}: loss {loss:.4f}%",
        "step {step}: loss {loss:.4f} %",
        "{step},{loss:.4e}%",
    ],
)
def test_a_sign_or_an_exponent_in_another_notation_is_not_dropped(key, template):
    grade = grade_text(key, format_log(template, LOSSES, range(61)))
    assert (grade.status, grade.first_mismatch_step) == ("incorrect", 0)


@pytest.mark.parametrize(
    "template",
    [
        "tensor({loss:.4f})",
        "- {loss:.4f}",
        "step {step} - loss - {loss:.4f}",
        "{loss:.4f}D+00",
        "step-{step} loss-{loss:.4f}",
        "Cost after iteration {step}-{loss:.4f}",
        "step {step}: loss {loss:.4f} % a MATLAB comment",
    ],
)
def test_punctuation_is_not_a_sign(key, template):
    assert grade_text(key, format_log(template, LOSSES, range(61))).status == "correct"


@pytest.mark.parametrize("template", ["step{step} loss{loss:.4f}", "step {step}: loss{loss:.4f}"])
def test_a_dash_that_could_be_a_sign_is_reported(key, template):
    assert grade_text(key, format_log(template, LOSSES, range(61))).status == "correct"
    grade = grade_text(key, format_log(template, -LOSSES, range(61)))
    assert grade.status == "unreadable"
    assert "On line 1, the dash" in grade.message


def test_a_percentage_is_divided_by_100(key):
    assert grade_text(key, format_log("{step} {loss:.2%}", LOSSES, range(61))).status == "correct"


def test_weights_in_accounting_format_are_correct(key):
    text = re.sub(r"-([\d.]+)", r"(\1)", format_rows(WEIGHTS))
    assert grade_text(key, text).status == "correct"


@pytest.mark.parametrize("value", ["∞", "NA", "None", "null", "#NUM!"])
def test_a_last_loss_that_is_not_a_number_is_incorrect(key, value):
    grade = grade_text(key, format_log(TEMPLATE, LOSSES, range(60)) + f"\nstep 60: loss {value}")
    assert (grade.diagnosis, grade.first_mismatch_step) == ("not_finite", 60)


@pytest.mark.parametrize("heading", ["Nan Li", "Name: NA LI", "# Nan Li", "INF 552 Homework 3"])
def test_a_name_in_a_heading_is_not_a_number(key, heading):
    for text in (format_log(TEMPLATE, LOSSES, range(61)), format_rows(WEIGHTS)):
        assert grade_text(key, f"{heading}\n{text}").status == "correct"


def test_a_class_may_be_named_na(tmp_path):
    names = ("AS", "EU", "NA")
    grade = grade_text(create_key(tmp_path, names), format_rows(WEIGHTS, labels=names))
    assert grade.status == "correct"


def test_accepted_forms_combine_and_are_named(tmp_path):
    losses, penalties, _ = train_model(2, l2=0.1, is_sigmoid=True)
    text = format_log(TEMPLATE, losses + penalties, range(STEP_COUNT), first_step=1)
    grade = grade_text(create_key(tmp_path, CLASS_NAMES[:2], l2=0.1), text)
    assert grade.status == "correct"
    assert all(note in grade.message for note in ("from 1", "penalty", "sigmoid"))


def test_two_class_mistakes_that_resemble_a_sigmoid(tmp_path):
    key = create_key(tmp_path, CLASS_NAMES[:2])
    assert grade_text(key, str(train_model(2, learning_rate=0.05)[2])).diagnosis == "learning_rate"
    assert grade_text(key, str(-train_model(2, is_sigmoid=True)[2])).status == "incorrect"


def test_weights_for_standardized_inputs(tmp_path):
    weights = train_model(is_standardized=True)[2]
    grade = grade_text(create_key(tmp_path, standardize=True), str(weights))
    assert grade.status == "correct"
    assert "standardized" in grade.message


@pytest.mark.parametrize(
    ("changes", "description"),
    [
        ({"learning_rate": 0.137}, "learning rate 0.137;"),
        ({"learning_rate": 0.0025}, "learning rate 0.0025;"),
        ({"learning_rate": 1.7}, "learning rate 1.7;"),
        ({"l2": 0.035}, "L2 penalty 0.035;"),
        ({"l2": 0.6}, "L2 penalty 0.6;"),
    ],
)
def test_mistaken_value_is_estimated(key, changes, description):
    losses, penalties, weights = train_model(**changes)
    template = "step {step}: loss {loss:.6f}"
    for text in (
        format_log(template, losses, range(61)),
        format_log(template, losses + penalties, range(0, 61, 10), first_step=1),
        format_rows(weights.T, decimals=6),
    ):
        assert description in grade_text(key, text).message, text


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("", "step {step} loss {loss:.5f} W = {weights}"),
        ("", "step {step}: W = {flat}, loss = {loss:.5f}"),
        ("", "iter {step} cost {loss:.5f}\nW:\n{w}\nb: {b}"),
        ("", "Epoch {step}\nweights = {weights}\nloss = {loss:.5f}"),
        ("step,loss,w11,w12,b1,w21,w22,b2,w31,w32,b3", "{step},{loss:.5f},{flat}"),
    ],
)
@pytest.mark.parametrize("offset", [0, 1])
def test_weights_logged_with_the_losses_are_compared(key, header, template, offset):
    def grade_log(wrong_step):
        lines = [header]
        for step in range(0, 61, 10):
            weights = train_model(step_count=step + offset)[2] + np.eye(3) / 4 * (
                step == wrong_step
            )
            fields = {"w": weights[:, :2], "b": weights[:, 2], "flat": format_rows(weights.ravel())}
            lines.append(template.format(step=step, loss=LOSSES[step], weights=weights, **fields))
        return grade_text(key, "\n".join(lines))

    grade = grade_log(wrong_step=None)
    assert grade.status == "correct", grade.message
    for wrong_step in (0, 30, 60):
        assert grade_log(wrong_step).status == "incorrect"


def test_logged_weights_that_cannot_be_compared_are_incomplete(key):
    grade = grade_text(key, format_log(TEMPLATE + " w1 = 0.25", LOSSES, range(61)))
    assert grade.status == "incomplete"
    assert "line 1 could not be compared" in grade.message


def test_class_names_in_the_last_column_are_obeyed(key):
    rows = format_rows(WEIGHTS[:, ::-1]).splitlines()
    for names, status in ((CLASS_NAMES, "correct"), (CLASS_NAMES[::-1], "incorrect")):
        lines = ["b,w2,w1,class", *map(",".join, zip(rows, names, strict=True))]
        assert grade_text(key, "\n".join(lines)).status == status


def test_numbers_that_are_not_compared_are_reported(key):
    assert "line 2" in grade_text(key, f"Results\naccuracy 0.85\nW = {WEIGHTS}").message


def test_cancellation_during_a_replay_leaves_the_key_usable(tmp_path):
    key = create_key(tmp_path)
    calls = []

    def cancel_later(fraction):
        calls.append(fraction)
        if len(calls) == 4:
            raise CanceledError

    text = format_log(TEMPLATE, LOSSES, range(61))
    with pytest.raises(CanceledError):
        grade_text(key, text, cancel_later)
    assert grade_text(key, text).status == "correct"


@pytest.mark.parametrize(("class_count", "l2"), [(2, 0), (2, 0.05), (3, 0), (3, 0.05)])
def test_random_submissions(tmp_path, class_count, l2):
    key = create_key(tmp_path, CLASS_NAMES[:class_count], l2=l2)
    random = np.random.default_rng(class_count)
    mistakes = [
        (None, {}),
        (None, {"dtype": np.float32}),
        ("learning_rate", {"learning_rate": 0.3}),
        ("gradient_sign", {"learning_rate": -0.1}),
        ("bias_not_updated", {"updates_bias": False}),
        ("penalty", {"l2": 0 if l2 else 0.1}),
        ("log_base", {}),
        ("step_count", {"step_count": 45}),
        ("learning_rate", {"learning_rate": 0.17}),
        ("penalty", {"l2": 0.3}),
        ("unknown", {"learning_rate": 0.17, "updates_bias": False}),
    ]
    for _ in range(150):
        diagnosis, changes = mistakes[random.integers(len(mistakes))]
        is_sigmoid = class_count == 2 and random.random() < 0.5
        parameters = {"l2": l2, "is_sigmoid": is_sigmoid} | changes
        losses, penalties, weights = train_model(class_count, **parameters)
        decimals = random.integers(0, 9)
        if diagnosis == "step_count" or (diagnosis != "log_base" and random.random() < 0.5):
            weights = weights + (not is_sigmoid) * random.integers(2) * random.normal(size=3)
            weights = np.roll(weights, random.integers(2), axis=1)
            weights = weights.T if random.random() < 0.5 else weights
            text = format_rows(weights, random.choice([",", " ", "\t"]), decimals=decimals)
        else:
            losses /= np.log(10) if diagnosis == "log_base" else 1
            losses = (losses + random.integers(2) * penalties)[random.integers(2) :]
            template = random.choice(LOG_TEMPLATES[:7])
            template = template.replace(":.5f", ":f").replace(":f", f":.{decimals}f")
            steps = range(0, STEP_COUNT + 1, random.choice([1, 5, 20]))
            text = format_log(template, losses, steps)
        grade = grade_text(key, text)
        context = f"{diagnosis}: {grade.message}\n{text}"
        assert diagnosis is None or grade.status != "correct", context
        assert diagnosis or decimals == 0 or grade.status in ("correct", "incomplete"), context
        if decimals >= 5:
            assert grade.status == ("incorrect" if diagnosis else "correct"), context
            assert grade.diagnosis == (None if diagnosis == "unknown" else diagnosis), context
