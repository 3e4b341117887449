"""Recipes, and the plan of batches that follows from one."""

from collections import Counter

import numpy as np
import pytest

from hf_mtqa import MtqaError
from hf_mtqa.data.examples import Pair, SpanQuestion
from hf_mtqa.data.samplers import alternating, annealed, temperature
from hf_mtqa.data.splits import hold_out
from hf_mtqa.registry import Registry
from hf_mtqa.training.plan import batch_sizes, make_plan
from hf_mtqa.training.recipe_files import built_in_recipes, dump_recipe, load_recipe


@pytest.mark.parametrize("name", built_in_recipes())
def test_built_in_recipes_survive_saving(tmp_path, name):
    recipe = load_recipe(name)
    (tmp_path / "recipe.yaml").write_text(dump_recipe(recipe))
    assert load_recipe(str(tmp_path / "recipe.yaml")) == recipe


def test_extending_and_overriding(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: quickstart\ntasks:\n  rqe: {labels: [no, yes]}\n", "utf-8-sig")
    overrides = ["training.learning_rate=1e-5", "tasks.qa=null", "objective=supervised", "tasks.rqe.train.limit=5"]
    recipe = load_recipe(str(tmp_path / "mine.yaml"), overrides)
    assert (recipe.training.learning_rate, recipe.objective.options, list(recipe.tasks)) == (1e-5, {}, ["rqe"])
    task = recipe.tasks["rqe"]
    assert (task.labels, task.train[0].path, task.train[0].limit) == (("no", "yes"), "{samples}/rqe.jsonl", 5)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epoch=2", "training: Unknown key 'epoch'. Did you mean 'epochs'?"),
        ("training.epochs=0", "training.epochs: Input should be greater than 0"),
        ("training.epochs", "looks like key.path=value"),
        ("model.settings.num_block=2", "Did you mean 'num_blocks'?"),
        ("model.settings.num_blocks=two", "num_blocks"),
        ("model.settings.num_attention_heads=5", "a divisor of 64"),
        ("model.settings.active_head=qaa", "Did you mean 'qa'?"),
        ("model.encoder_settings.hidden_size=3", "model.vectors"),
        ("model.type=bert", "Unknown model 'bert'"),
        ("model.freeze=[encodr]", "Did you mean 'encoder'?"),
        ("model.lora.rank=2", "matches none of the encoder's linear layers"),
        ("tasks.qa.settings.max_lenght=9", "tasks.qa.settings: Unknown key 'max_lenght'"),
        ("tasks.qa.settings.max_length=3", "at least 5"),
        ("tasks.qa.train=missing.csv", "missing.csv: no such file"),
        ("tasks.qa.match_batches=qa", "must be null or one of ['rqe']"),
        ("tasks.qa=null", "needs two or more tasks"),
        ("objective.options.wieght=1", "Did you mean 'weight'?"),
        ("sampler={name: temperature, options: {temperature: -1}}", "sampler.options.temperature"),
        ("training.trackers=[paper]", "tracker 'paper'"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_folder(cli, tmp_path, override, message):
    code, out, err = cli("train", "quickstart", override, "--output", tmp_path / "run")
    assert (code, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("sampler", ["proportional", "alternating"])
@pytest.mark.parametrize("seed", range(5))
def test_an_epoch_holds_each_example_as_often_as_it_repeats(sampler, seed):
    rng = np.random.default_rng(seed)
    lengths = {name: rng.integers(1, 99, size=rng.integers(1, 900)).tolist() for name in ("rqe", "qa")}
    options = [f"seed={seed}", f"sampler={sampler}", "tasks.qa.repeat=3", f"training.batch_size={rng.integers(1, 9)}"]
    plan = make_plan(load_recipe("quickstart", [*options, "training.epochs=2"]), lengths)
    seen = Counter((step.epoch, step.task, item) for step in plan for item in step.items.tolist())
    repeats = {"rqe": 1, "qa": 3}
    assert seen == {(e, task, i): repeats[task] for e in (1, 2) for task in lengths for i in range(len(lengths[task]))}


def test_grouping_by_length_removes_padding():
    lengths = np.random.default_rng(0).integers(1, 100, size=2000)

    def padding(grouped):
        recipe = load_recipe("quickstart", ["tasks.qa=null", f"training.group_by_length={grouped}"])
        return np.mean([lengths[s.items].max() - lengths[s.items].mean() for s in make_plan(recipe, {"rqe": lengths})])

    assert padding("true") < 2 and padding("false") > 40


def test_samplers():
    rng = np.random.default_rng(0)
    assert alternating({"a": 4, "b": 2}, rng, 0) == list("ababaa")
    assert temperature({"a": 9000, "b": 1000}, rng, 0, temperature=2).count("a") == pytest.approx(7500, abs=150)
    shares = [annealed({"a": 9000, "b": 1000}, rng, progress).count("a") for progress in (0, 0.5, 1)]
    assert shares == pytest.approx([10_000 / (1 + 9**-power) for power in (1, 0.6, 0.2)], abs=150)


@pytest.mark.parametrize(("quora", "size"), [(808_604, 296), (2738 * 5, 5), (2738 * 5 + 1, 6), (3, 1)])
def test_quora_gets_the_smallest_batch_with_no_more_batches_than_squad(quora, size):
    assert batch_sizes(load_recipe("dcn-paper"), {"squad": 87_599, "quora": quora}) == {"squad": 32, "quora": size}


def test_a_pair_and_its_mirror_stay_on_one_side():
    pairs = [Pair("", f"q{a}", f"q{b}") for n in range(0, 600, 3) for a, b in ((n, n + 1), (n + 1, n), (n + 2, n))]
    train, held = hold_out(pairs, 0.05, symmetric=True)
    assert (len(train), len(held)) == (570, 30)
    assert not {text for pair in train for text in pair.texts} & {text for pair in held for text in pair.texts}


def test_spans_are_held_out_by_article():
    questions = [SpanQuestion("", "Why?", f"Text {n}", group=f"article {n % 10}") for n in range(100)]
    assert [len({question.group for question in side}) for side in hold_out(questions, 0.2)] == [8, 2]


def test_a_name_cannot_be_registered_twice():
    registry = Registry("thing")
    registry.register("one")(min)
    with pytest.raises(MtqaError, match="already registered"):
        registry.register("one")(max)


def test_overrides_reach_every_source_and_can_switch_its_kind():
    tasks = load_recipe("amtn-paper", ["tasks.qa.train.limit=5", "tasks.rqe.train={dataset: glue}"]).tasks
    assert [source.limit for source in tasks["qa"].train] == [5, 5]
    assert [(source.path, source.dataset) for source in tasks["rqe"].train] == [(None, "glue")]
