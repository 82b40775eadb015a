"""The `list` command: prints the built-in datasets and lessons."""

import json
from argparse import ArgumentParser, Namespace

from visualizer.common.i18n import tr
from visualizer.storage.builtin_datasets import DATASETS
lazy from visualizer.lessons.lesson import get_builtin_lessons, get_course_parts, get_lesson_title


def add_options(parser: ArgumentParser) -> None:
    parser.description = tr("List the built-in datasets and lessons.")
    parser.add_argument("--json", action="store_true", help=tr("print one JSON object"))


def run_command(options: Namespace) -> None:
    if options.json:
        print(json.dumps({"datasets": list(DATASETS), "lessons": list(get_builtin_lessons())}))
        return
    print(tr("Datasets"))
    for name, dataset in DATASETS.items():
        print(f"  {name:<15}{tr(dataset.description)}")
    for part_title, names in get_course_parts().items():
        print(tr("Lessons: {part}", part=part_title))
        for name in names:
            print(f"  {name:<15}{get_lesson_title(name)}")
