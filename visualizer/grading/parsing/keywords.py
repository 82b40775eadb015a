"""The words that label submitted numbers, and the names that the key adds to them."""

import re
from dataclasses import dataclass
from typing import Self

from visualizer.grading.parsing.tokenizer import WORD, normalize_characters
from visualizer.model.features import get_weight_titles
from visualizer.scene.scene import Scene
from visualizer.tables.names import escape_text_cell


def _compile_keywords(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


STEP = _compile_keywords(
    r"steps?|iters?|iterations?|itr|epochs?|updates?|rounds?|(?:it|i|t)(?= ?[=:])",
    "迭代|步|轮|次|第",
)
LOSS = _compile_keywords(
    r"loss(?:es)?|costs?|j|nll|ce|entropy|objective|logloss", "损失|代价|交叉熵"
)
# Labels of numbers that are neither the training loss nor a weight.
OTHER_QUANTITY = _compile_keywords(
    r"val|valid|validation|test|testing|dev|acc|accuracy|lr|rate|alpha|lambda|time|norm|grad"
    r"|gradients?|dw|db|shape|length|std|expected|decay",
    "测试|验证|准确|精度|学习率|梯度",
)
WEIGHT = _compile_keywords(
    r"w|weights?|thetas?|θ|betas?|coefs?|coefficients?|params|parameters", "权重|参数|系数"
)
BIAS = _compile_keywords(r"b(?!\d)|bias(?:es)?|intercepts?|const|constant", "偏置|截距")
INITIAL = _compile_keywords("initial|init|starting|start|before training", "初始|训练前")
FINAL = _compile_keywords("final|last|end|after training", "最终|最后|训练后")
DESCENT = _compile_keywords("descent", "下降")
INDEXED_WEIGHT = re.compile(r"(?:w|x|weight|theta|θ|beta|β|coef)_?(\d{1,9})", re.IGNORECASE)
PARAMETER_NAME = re.compile(r"(?:w|b|theta|θ|beta|β)(?:_?\d+)+|[wb]_\w+", re.IGNORECASE)
NORM_BARS = re.compile(r"[|‖]\w+[|‖]")
CLASS_TITLE = re.compile(r"class(?:es)?|label|name|index|类别?", re.IGNORECASE)


@dataclass(frozen=True)
class KeyNames:
    """The key's class and feature names, in the form that the tokenizer gives them."""

    class_indices: dict[str, int]
    feature_indices: dict[str, int]
    aliases: dict[str, str]  # a one-word replacement for each name that is not one plain word

    @classmethod
    def from_scene(cls, scene: Scene) -> Self:
        """Collect the class names, axis titles and weight titles of `scene`."""
        names = cls({}, {}, {})
        for index, name in enumerate(scene.dataset.class_names):
            for spelling in (
                name,
                escape_text_cell(name),
                escape_text_cell(name).replace('"', '""'),
            ):
                names.class_indices[names._add_alias(spelling)] = index
        degree = scene.run.model.degree
        for titles in (
            scene.dataset.axis_titles,
            get_weight_titles(degree)[:-1] if degree > 1 else (),
        ):
            for index, title in enumerate(titles):
                if not INDEXED_WEIGHT.fullmatch(normalize_characters(title)):
                    names.feature_indices[names._add_alias(title)] = index
        return names

    def _add_alias(self, name: str) -> str:
        name = normalize_characters(name)
        is_plain_word = WORD.fullmatch(name) and name.lower() not in ("nan", "inf", "na")
        if is_plain_word or not re.search(r"[^-+.\d\s,]", name):
            return name
        return self.aliases.setdefault(name, f"_name{len(self.aliases)}")

    def find_class(self, word: str) -> int | None:
        """Return the index of the class that `word` names, or None."""
        word = word if word in self.class_indices else word.removeprefix("class_")
        spellings = (word, word.lower(), word.capitalize()) if len(word) > 1 else (word,)
        return next((self.class_indices[s] for s in spellings if s in self.class_indices), None)

    def contains_name(self, text: str) -> bool:
        """Return whether a word of `text` names a class or a feature."""
        return any(
            self.find_class(word) is not None
            or word in self.feature_indices
            or INDEXED_WEIGHT.fullmatch(word)
            for word in WORD.findall(text)
        )
