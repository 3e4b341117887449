"""Score a model on a labelled file."""

import argparse
import json
from pathlib import Path

from ..data.readers import read_examples
from ..errors import MtqaError
from ..inference.processes import join_processes
from ..reporting.evaluation import Evaluation, with_labels_of
from ..reporting.sheets import write_sheet
from .common import (
    add_model_arguments,
    add_part_option,
    check_new_sheet,
    check_output_file,
    open_predictor,
    print_scores,
    source_of,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, skip_bad_rows=True)
    add_part_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--compare", metavar="MODEL", help="also score this model, and give the paired difference")
    parser.add_argument("--compare-head", metavar="NAME", help="its head, if that has another name")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write an HTML report")
    parser.add_argument("--errors", type=Path, metavar="FILE", help="write the errors as an xlsx, CSV or JSONL sheet")
    parser.add_argument("--overwrite", action="store_true", help="replace a sheet that exists")


def run(args: argparse.Namespace) -> None:
    check_output_file(args.report, args.file, args.errors)
    check_output_file(args.errors, args.file)
    if args.errors:
        check_new_sheet(args.errors, args.overwrite)
    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise MtqaError(f"{args.report}: a report's name must end in .html.")
    if args.compare_head and not args.compare:
        raise MtqaError("--compare-head needs --compare.")
    source = source_of(args.file, args)
    predictor = open_predictor(args.model, args.head, args)
    examples = read_examples([source], predictor.task.kind)
    if not examples:
        raise MtqaError(f"{source} has no examples left to score.")
    predictor.task.check_labelled(examples)
    rival = (
        open_predictor(args.compare, args.compare_head or args.head, args, "--compare-head") if args.compare else None
    )
    if rival:
        rival.task = with_labels_of(predictor.task, rival.task)

    evaluation = Evaluation.of(args.model, predictor, examples)
    comparison = evaluation.against(Evaluation.of(args.compare, rival, examples)) if rival else None
    if not join_processes().is_main_process:
        return
    if args.report:
        from ..reporting.report import write_report  # importing matplotlib takes a second

        write_report(args.report, evaluation, Path(args.file).name, comparison)
    if args.errors:
        write_sheet(args.errors, evaluation.error_columns, evaluation.errors())
    if args.json:
        print(json.dumps(evaluation.summary | ({"comparison": comparison} if comparison else {})))
        return
    print_scores(evaluation.summary, as_json=False)
    if comparison:
        for title, scores in ((args.compare, comparison), ("The first less the second", comparison["difference"])):
            print(f"\n{title}")
            print_scores(scores, as_json=False)
