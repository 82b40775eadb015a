"""A correct answer is accepted, and a mistaken one diagnosed, in each way that people print it."""

import json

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

from visualizer.grading.grader import grade_text

STEPS = range(0, STEP_COUNT + 1, 10)
LOG_TEMPLATES = [
    "Cost after {step} iterations: {loss:.5f}",
    "Cost after iteration {step}: {loss:f}",
    "Step {step}\nloss: {loss:.5f}",
    "第{step}步，损失值：{loss:.5f}",
    "迭代次数：{step}，代价 = {loss:.5f}",
    "{step} {loss:.5f} so far so good",
    "epoch {step}, accuracy 0.350000, cost {loss:f}",
    "Epoch: {step}/60, loss: {loss}, correct: 17",
    "Epoch [{step}/60], Loss: {loss:.4f}",
    "Epoch {step}/60\n1/1 [======] - 0s 12ms/step - loss: {loss:.4f} - val_loss: 0.9000",
    "{step} tensor({loss:.4f}, device='cuda:0', grad_fn=<NllLossBackward0>)",
    "2026-03-01 09:15:02,417 INFO iter={step} lr=0.1 train_loss={loss:.6e}",
    "Iteration {step:5d} | Cost: {loss:e}",
    "Iteration {step}: {loss:.4f}",
    "J({step}) = {loss:.5f}",
    "{{'loss': {loss:.5f}, 'step': {step}}}",
    '[1] "iter {step} cost {loss:.5f}"',
    "({step}, {loss:.5f}),",
    "epoch{step} test loss 0.7512 train loss {loss:.4f}",
    "loss = {loss:.4f}",
    "end of epoch, loss {loss:.4f}",
    "step {step} loss {loss:.4f} |w| = 0.5",
    "100%|███| {step}/60 [00:01<00:00, 50.1it/s, loss={loss:.4f}]",
]
LOSS_FORMATS = {
    **{
        template: lambda losses, template=template: format_log(template, losses, STEPS)
        for template in LOG_TEMPLATES
    },
    "JSON records": lambda losses: json.dumps([{"loss": losses[n], "step": n} for n in STEPS]),
    "data frame": lambda losses: "    loss\n" + format_log("{step}  {loss:f}", losses, range(61)),
    "markdown table": lambda losses: (
        "| Epoch | Test Loss | Train Loss |\n|---|---|---|\n"
        + format_log("| {step} | 0.5 | {loss:.5f} |", losses, STEPS)
    ),
    "list of numpy scalars": lambda losses: f"losses = {list(losses[:61])}",
    "wrapped numpy array": lambda losses: repr(losses[:61]),
    "decimal commas": lambda losses: format_log("{step};{loss:.5f}", losses, STEPS).replace(
        ".", ","
    ),
    "MATLAB row": lambda losses: (
        "J_history =\n Columns 1 through 40\n"
        f"{format_rows(losses[:40], ' ')}\n Columns 41 through 61\n"
        f"{format_rows(losses[40:61], ' ')}"
    ),
    "R vector": lambda losses: (
        f" [1] {format_rows(losses[:40], ' ')}\n[41] {format_rows(losses[40:61], ' ')}"
    ),
    "preamble and final loss": lambda losses: (
        "Name: Kim Lee\nID 20261234\nlearning rate: 0.1\n"
        + format_log("step {step}: loss {loss:.4f}", losses, STEPS[:-1])
        + f"\nFinal loss: {losses[60]:.7f}\nAccuracy: 85.7%"
    ),
}
WEIGHT_FORMATS = {
    "intercept header": lambda w: "intercept,w1,w2\n" + format_rows(w[:, [2, 0, 1]]),
    "theta header": lambda w: "theta0 theta1 theta2\n" + format_rows(w[:, [2, 0, 1]], " "),
    "reversed header": lambda w: "w2,w1,b\n" + format_rows(w[:, [1, 0, 2]]),
    "feature names": lambda w: (
        "class,girth,height,bias\n" + format_rows(w[::-1, [1, 0, 2]], labels=CLASS_NAMES[::-1])
    ),
    "class columns": lambda w: "oak,ash,elm\n" + format_rows(w[[2, 0, 1]].T),
    "labeled rows and columns": lambda w: (
        "  ash  elm  oak\n" + format_rows(w.T[::-1], "  ", ["const", "girth", "height"])
    ),
    "R multinom": lambda w: (
        "Coefficients:\n (Intercept) height girth\n"
        + format_rows((w[1:] - w[0])[:, [2, 0, 1]], " ", CLASS_NAMES[1:])
    ),
    "R matrix": lambda w: "  [,1] [,2] [,3]\n" + format_rows(w, " ", ["[1,]", "[2,]", "[3,]"]),
    "transposed": lambda w: str(w.T),
    "shifted": lambda w: str(w + np.array([1, -2, 0.5])),
    "other class order": lambda w: str(w[[1, 2, 0]]),
    "W and b": lambda w: f"W = {w[:, :2].T}\nb = {w[:, 2:].T}",
    "unlabeled W and b": lambda w: f"{w[:, :2]} {w[:, 2]}",
    "scikit-learn": lambda w: f"intercept_: {w[:, 2]}\ncoef_:\n{w[:, :2]}",
    "state dict": lambda w: (
        f"OrderedDict([('linear.weight', tensor({w[:, :2].tolist()})), "
        f"('linear.bias', tensor({w[:, 2].tolist()}))])"
    ),
    "data frame": lambda w: "  0  1  2\n" + format_rows(w, "  ", range(3)),
    "MATLAB": lambda w: "theta =\n\n" + format_rows(w[:, [2, 0, 1]].T, "   "),
    "assignments": lambda w: "\n".join(
        f"class {index}: b={row[2]:.4f}, w1={row[0]:.4f}, w2={row[1]:.4f}"
        for index, row in enumerate(w)
    ),
    "initial and final": lambda w: f"Initial weights:\n{0 * w}\nFinal weights:\n{w}",
    "student ID": lambda w: f"20261234\n{w}",
    "step in the title": lambda w: f"Weights after 60 steps:\n{w}",
    "Chinese": lambda w: f"权重：{w[:, :2]}\n偏置：{w[:, 2]}".replace("-", "−"),
}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return create_key(tmp_path_factory.mktemp("key"))


@pytest.mark.parametrize("name", LOSS_FORMATS)
def test_loss_format(key, name):
    losses = train_model()[0]
    grade = grade_text(key, LOSS_FORMATS[name](losses))
    assert grade.status == "correct", grade.message
    np.testing.assert_allclose(grade.curve[:, 1], losses[grade.curve[:, 0].astype(int)], atol=1e-4)
    grade = grade_text(key, LOSS_FORMATS[name](train_model(learning_rate=0.2)[0]))
    assert (grade.status, grade.diagnosis) == ("incorrect", "learning_rate"), grade.message


@pytest.mark.parametrize("name", WEIGHT_FORMATS)
def test_weight_format(key, name):
    weights = train_model()[2]
    grade = grade_text(key, WEIGHT_FORMATS[name](weights))
    assert grade.status == "correct", grade.message
    np.testing.assert_allclose(grade.weights - grade.weights[0], weights - weights[0], atol=2e-4)
    grade = grade_text(key, WEIGHT_FORMATS[name](train_model(gradient_factor=-1)[2]))
    assert grade.status == "incorrect", grade.message
    assert grade.diagnosis == (None if name == "other class order" else "gradient_sign")


@pytest.mark.parametrize("learning_rate", [0.1, 0.2])
@pytest.mark.parametrize(
    "template",
    [
        "theta:\n{2:f}\n{0:f}\n{1:f}",
        "[[{0:f} {1:f}]] [{2:f}]",
        "Computed Weights: {2:f} {0:f} {1:f}",
    ],
)
def test_one_weight_vector_for_two_classes(tmp_path, template, learning_rate):
    [theta] = train_model(2, learning_rate=learning_rate, is_sigmoid=True)[2]
    grade = grade_text(create_key(tmp_path, CLASS_NAMES[:2]), template.format(*theta))
    assert grade.status == "correct", grade.message
    assert ("sigmoid" in grade.message) == (learning_rate == 0.1)
