import csv
import json
import re
import shlex
import shutil
import signal

import numpy as np
import pytest
import yaml
from scipy import stats

from taiyaku.errors import NeverLearned, TaiyakuError
from taiyaku.experiments.jobs import CellJob, Job, plan_jobs
from taiyaku.experiments.plan import read_plan
from taiyaku.experiments.statistics import paired_interval

SHORT = {"trainer.max_epochs": 1}


@pytest.fixture
def experiment(write, tiny_bert, tmp_path):
    def arguments(**keys):
        plan = {"tasks": ["baseline", "tlm"], "seeds": [0], "encoder": tiny_bert}
        plan |= {"intermediate_options": SHORT, "cohesion_options": SHORT}
        return (
            "experiment",
            "--config",
            write("plan.yaml", yaml.safe_dump(plan | keys)),
            "--output",
            tmp_path / "grid",
        )

    return arguments


@pytest.fixture
def calls(monkeypatch):
    """The commands that jobs run, which still run for real."""
    made = []
    call = Job._call

    def recorded(job, command, options):
        made.append((job.name, command))
        call(job, command, options)

    monkeypatch.setattr(Job, "_call", recorded)
    return made


def job_names(result):
    return [shlex.split(line)[-1] for line in result.lines]


@pytest.mark.slow
def test_a_grid_goes_on_after_an_interruption_and_past_a_failure(
    cli, forked, experiment, calls, monkeypatch, tmp_path
):
    arguments = experiment(tasks=["mlm", "tlm"], task_options={"mlm": {"data.ja_mask_ratio": 7}})
    recorded = Job._call
    # A shell makes its background jobs ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupted(job, command, options):
        if command == "predict":
            signal.raise_signal(signal.SIGINT)
        recorded(job, command, options)

    with monkeypatch.context() as patch:
        patch.setattr(Job, "_call", interrupted)
        with pytest.raises(SystemExit, match=r"^130$"):
            cli(*arguments)
    assert calls == [
        ("encoders/mlm/0", "fit"),
        ("encoders/tlm/0", "fit"),
        ("encoders/tlm/0", "test"),
        ("cells/tlm/0", "fit"),
    ]
    calls.clear()
    cli(*arguments, "--job", "cells/tlm/0")
    assert calls == [("cells/tlm/0", "predict")]
    assert job_names(cli(*arguments, "--dry-run")) == ["encoders/mlm/0", "cells/mlm/0"]
    assert "It needs encoders/mlm/0" in cli.error(*arguments, "--job", "cells/mlm/0")
    report = cli(*arguments, "--report-only").out
    assert "| tlm | 1 |" in report
    assert "`cells/mlm/0` has not finished" in report
    (predicted,) = tmp_path.glob("grid/cells/tlm/*/sample.knp")
    zero = cli("score-cohesion", "taiyaku:sample", predicted, "--json").json["details"]["zero"][
        "all"
    ]
    counts = np.sum(
        list(
            json.loads(predicted.with_name("result.json").read_text())["counts"]["sample"].values()
        ),
        (0, 1),
    )
    assert counts.tolist() == [zero["right"], zero["predicted"], zero["gold"]]


@pytest.mark.slow
def test_a_seed_that_never_learns_is_repeated_and_reported(cli, forked, experiment, monkeypatch):
    call = Job._call

    def first_seed_cannot_learn(job, command, options):
        stuck = {
            "optimizer.learning_rate": 0,
            "optimizer.new_layer_learning_rate": 0,
            "model.patience": 2,
        }
        call(job, command, options | stuck if options.get("seed_everything") == 0 else options)

    monkeypatch.setattr(Job, "_call", first_seed_cannot_learn)
    report = cli(*experiment(tasks=["baseline"])).out
    assert "`cells/baseline/0` was repeated with a new seed: [0] never started to learn." in report
    assert "| baseline | 1 |" in report


@pytest.mark.parametrize(("failure", "attempts"), [(NeverLearned, 6), (TaiyakuError, 2)])
def test_a_failed_cell_fails_the_command_after_the_others(
    cli, experiment, monkeypatch, failure, attempts
):
    seeds = []

    def fail(job, command, options):
        seeds.append(options["seed_everything"])
        raise failure("no")

    monkeypatch.setattr(Job, "_call", fail)
    assert "cells/baseline/0, cells/baseline/1 failed" in cli.error(
        *experiment(tasks=["baseline"], seeds=[0, 1])
    )
    assert len(set(seeds)) == attempts


def test_seeds_share_an_encoder_unless_told_otherwise(cli, experiment):
    cells = ["cells/baseline/3", "cells/baseline/4", "encoders/tlm/3", "cells/tlm/3", "cells/tlm/4"]
    assert job_names(cli(*experiment(seeds=[3, 4]), "--dry-run")) == cells
    assert "encoders/tlm/4" in job_names(
        cli(*experiment(seeds=[3, 4], encoder_per_seed=True), "--dry-run")
    )


@pytest.mark.parametrize(
    ("name", "jobs"),
    [("tables", 5 + 18), ("figure_3", 5 + 18), ("laptop", 4 + 5), ("comparison", 5 + 24)],
)
def test_the_packaged_grids_list_their_jobs(cli, name, jobs, tmp_path):
    assert len(cli("experiment", "--config", name, "--output", tmp_path, "--dry-run").lines) == jobs


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"seed": 1}, "no key 'seed'"),
        ({"seeds": 1}, "seeds: input should be a valid list"),
        ({"tasks": ["nsp"]}, "nsp does not exist"),
        ({"seeds": [1, 1]}, "distinct"),
    ],
)
def test_a_mistake_in_the_plan_is_named(cli, experiment, keys, cause):
    assert cause in cli.error(*experiment(**keys))


def test_the_report_gives_means_spreads_intervals_and_the_correlation(cli, experiment, tmp_path):
    ratios = {"data.en_mask_ratio": [0.1, 0.2, 0.3]}
    arguments = experiment(seeds=[0, 1], settings=ratios)
    right = {None: 4, 0.1: 8, 0.2: 4, 0.3: 1}
    accuracy = {0.1: 0.6, 0.2: 0.5, 0.3: 0.2}
    # Made-up results, in which every document has 10 gold and 10 predicted answers of each kind.
    for job in plan_jobs(read_plan(arguments[2], {}), arguments[4]).values():
        if isinstance(job, CellJob):
            counts = [
                [right[dict(job.row.setting).get("data.en_mask_ratio")] + job.seed, 10, 10]
            ] * 3
            result = {
                "discarded_seeds": [],
                "counts": {"web_1": {f"d{n}": counts for n in range(5)}},
            }
        else:
            result = {"scores": {"test/en_accuracy": accuracy[job.options["data.en_mask_ratio"]]}}
        job.folder.mkdir(parents=True)
        (job.folder / "result.json").write_text(json.dumps(result))
    report = cli(*arguments).out
    assert f"| tlm,en_mask_ratio=0.1 | 2 | {'85.0 ± 7.1 | ' * 4}+40.0 (" in report
    # The documents are all alike, so the interval is that of a t test on the seeds.
    verdicts = re.findall(r"\((\S+) to (\S+)\): ([a-z ]+) \|", report)
    assert list(map(float, verdicts[0][:2])) == pytest.approx(
        stats.ttest_ind([80, 90], [40, 50]).confidence_interval(), abs=2
    )
    assert [verdict[2] for verdict in verdicts[:2]] == ["gain", "no gain shown"]
    assert f"over 3 settings: {stats.pearsonr([0.6, 0.5, 0.2], [85, 45, 15])[0]:.3f}." in report
    assert (
        r"tlm,en\_mask\_ratio=0.3 & 2 & 15.0 $\pm$ 7.1"
        in (tmp_path / "grid/report.tex").read_text()
    )
    rows = list(csv.DictReader((tmp_path / "grid/report.csv").read_text().splitlines()))
    assert (len(rows), rows[-1]["kind"], float(rows[-1]["difference"])) == (
        16,
        "exophora",
        pytest.approx(-30),
    )
    for name in ("figure-1.png", "differences.png"):
        assert (tmp_path / "grid" / name).read_bytes().startswith(b"\x89PNG")
    changed = experiment(
        seeds=[0, 1], settings=ratios, intermediate_options={"trainer.max_epochs": 2}
    )
    assert len(cli(*changed, "--dry-run").lines) == 3 + 6


def test_with_one_seed_the_interval_is_that_of_scipys_paired_bootstrap():
    random = np.random.default_rng(1)
    gold = random.integers(1, 12, 80)
    counts = [np.stack([random.binomial(gold, p), gold, gold], -1)[None] for p in (0.65, 0.6)]

    def difference(documents):
        ours, theirs = (
            row[:, documents, 0].sum(1).mean() / gold[documents].sum() for row in counts
        )
        return ours - theirs

    expected = stats.bootstrap(
        (np.arange(80),), difference, method="percentile", rng=random
    ).confidence_interval
    assert paired_interval(*counts) == pytest.approx(tuple(expected), abs=0.003)


def test_a_job_is_new_when_its_weights_or_its_own_corpus_have_changed(
    experiment, tiny_bert, write, tmp_path
):
    def folders(**keys):
        jobs = plan_jobs(read_plan(experiment(**keys)[2], {}), tmp_path)
        return {name: job.folder for name, job in jobs.items()}

    encoder = str(shutil.copytree(tiny_bert, tmp_path / "encoder"))
    corpus = write("own.tsv", "猫が寝る。\tThe cat sleeps.\n")
    keys = {"encoder": encoder, "task_options": {"tlm": {"data.corpus": str(corpus)}}}
    first = folders(**keys)
    assert folders(**keys) == first
    corpus.write_text("犬が走る。\tThe dog runs.\n")
    second = folders(**keys)
    assert [name for name in first if first[name] != second[name]] == [
        "encoders/tlm/0",
        "cells/tlm/0",
    ]
    (tmp_path / "encoder/model.safetensors").touch()
    assert not set(folders(**keys).values()) & set(second.values())


def test_the_readers_options_reach_the_intermediate_tasks(cli, experiment, write, monkeypatch):
    given = []

    def note(job, command, options):
        given.append(job.options)
        raise TaiyakuError("no")

    monkeypatch.setattr(Job, "_call", note)
    corpus = write("a.tsv", "猫が寝る。\t犬が走る。\tThe dog runs.\n".encode("cp932"))
    reading = (
        "--parallel-corpus",
        corpus,
        "--encoding",
        "cp932",
        "--ja-column",
        2,
        "--en-column",
        3,
    )
    cli.error(*experiment(), *reading, "--job", "encoders/tlm/0")
    assert [given[0][f"data.{key}"] for key in ("encoding", "ja_column", "en_column")] == [
        "cp932",
        "2",
        "3",
    ]


def test_a_share_of_the_labels_is_set_against_its_own_baseline_on_every_corpus(
    cli, experiment, knp_corpus, tmp_path
):
    shares = [{"share": 0.5, "options": {"trainer.max_epochs": 3}}, {"share": 1}]
    arguments = experiment(
        label_shares=shares, test_corpus=[str(knp_corpus)], partly_labelled=["Web"]
    )
    right = {"baseline,labels=0.5": 2, "tlm,labels=0.5": 5, "baseline": 7, "tlm": 8}
    jobs = plan_jobs(read_plan(arguments[2], {}), arguments[4])
    half = jobs["cells/tlm,labels=0.5/0"]
    assert (half.options["data.repeats"], half.options["trainer.max_epochs"]) == ([0.5], 3)
    assert (half.options["data.corpus"], [corpus.name for corpus in half.scored]) == (
        ["taiyaku:sample"],
        ["sample", "Web"],
    )
    assert half.encoder == jobs["cells/tlm/0"].encoder
    for job in (job for job in jobs.values() if isinstance(job, CellJob)):
        documents = {"d": [[right[job.row.name], 30, 10]] * 3}
        result = {
            "discarded_seeds": [],
            "validation": 0.25,
            "counts": {"sample": documents, "Web": documents},
        }
        job.folder.mkdir(parents=True)
        (job.folder / "result.json").write_text(json.dumps(result))
    report = cli(*arguments, "--report-only").out
    assert re.findall(r"([-+][\d.]+) \(", report) == ["+15.0", "+5.0", "+30.0", "+10.0"]
    assert "## Web (recall)" in report
    assert "| tlm,labels=0.5 | 25.0 |" in report
    assert (
        job_names(cli(*arguments, "--label-share", 0.25, "--dry-run"))[0]
        == "cells/baseline,labels=0.25/0"
    )


def test_where_documents_are_alike_the_interval_is_that_of_a_t_test_on_the_seeds():
    system = [71, 80, 74, 77, 83]
    baseline = [60, 69, 66]
    counts = [np.array([[[n, 100, 100]] * 4 for n in row]) for row in (system, baseline)]
    expected = np.array(stats.ttest_ind(system, baseline).confidence_interval()) / 100
    assert paired_interval(*counts) == pytest.approx(expected, abs=0.005)
