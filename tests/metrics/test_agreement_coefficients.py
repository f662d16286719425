"""Each coefficient and interval against code and tables that are not ours."""

import subprocess
import sys
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata, t
from sklearn.metrics import cohen_kappa_score, confusion_matrix, precision_recall_fscore_support
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

from biosec_review.metrics.agreement import library
from biosec_review.metrics.core import resampling
from biosec_review.metrics.core.resampling import times_drawn
from biosec_review.prompts.codebook import CLASSES
from tests.support.agreement_studies import close, labels, measured, verdicts
from tests.support.alpha import bootstrap_alpha
from tests.support.paths import ROOT
from tests.support.studies import load

SEEDS = range(5)


def generated(seed, n=90, raters=4, gaps=0.3):
    """Cases by raters, with -1 for a gap. Odd seeds leave a class in the middle of the ladder unused."""
    rng = np.random.default_rng(seed)
    shares = np.array([5, 2, 1 - seed % 2, 3, 1]) / (12 - seed % 2)
    table = np.where(
        rng.random((n, raters)) < 0.7, rng.choice(5, (n, 1), p=shares), rng.choice(5, (n, raters), p=shares)
    )
    return np.where(rng.random((n, raters)) < gaps, -1, table).astype(np.int8)


def named(table):
    return [[CLASSES[code] if code >= 0 else None for code in row] for row in table]


def among_people(table):
    load(labels=labels(named(table)))
    return measured().raters.classes


def alpha(table, level="nominal"):
    usable = (table >= 0) & (table < (4 if level == "ordinal" else 5))
    return krippendorff.alpha(np.where(usable, table, np.nan).T, level_of_measurement=level)


def shared(table):
    return table[(table >= 0).sum(axis=1) > 1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("too_large_for_library", [False, True])
def test_alpha_with_gaps(seed, too_large_for_library, monkeypatch):
    if too_large_for_library:
        monkeypatch.setattr(library, "_MOST_CELLS", 0)
    table = generated(seed)
    group = among_people(table)
    assert group.n_units == len(shared(table))
    assert group.alpha_nominal.value == close(alpha(table))
    assert group.alpha_ordinal.value == close(alpha(table, "ordinal"))


@pytest.mark.parametrize("seed", SEEDS)
def test_cohens_kappa_and_raw_agreement_with_gaps(seed):
    table = generated(seed)
    group = among_people(table)
    for pair, (a, b) in zip(group.pairs, combinations(table.T, 2), strict=True):
        both = (a >= 0) & (b >= 0)
        assert pair.n == both.sum()
        assert pair.cohen_kappa.value == close(cohen_kappa_score(a[both], b[both]))
    pairs = [[a == b for a, b in combinations(row[row >= 0], 2)] for row in shared(table)]
    assert group.percent_agreement.value == close(np.mean([np.mean(case) for case in pairs]))
    assert np.triu(group.confusion.counts, 1).sum() == sum(case.count(False) for case in pairs)
    assert np.trace(group.confusion.counts) == sum(case.count(True) for case in pairs)


@pytest.mark.parametrize("seed", SEEDS)
def test_fleiss_kappa_where_three_of_five_rate_each_case(seed):
    complete = generated(seed, raters=3, gaps=0)
    table = np.random.default_rng(seed).permuted(np.pad(complete, ((0, 0), (0, 2)), constant_values=-1), axis=1)
    assert among_people(table).fleiss_kappa.value == close(fleiss_kappa(aggregate_raters(complete)[0]))


@pytest.mark.parametrize("seed", SEEDS)
def test_ac1_and_fleiss_kappa_with_uneven_ratings(seed):
    raw = pytest.importorskip("irrCAC.raw", reason="needs `pip install --no-deps irrCAC`")
    table = generated(seed)
    group, rated = among_people(table), shared(table)
    theirs = raw.CAC(
        pd.DataFrame(np.where(rated >= 0, rated, np.nan)), categories=np.unique(rated[rated >= 0]).tolist(), digits=12
    )
    assert group.gwet_ac1.value == close(theirs.gwet()["est"]["coefficient_value"])
    assert group.fleiss_kappa.value == close(theirs.fleiss()["est"]["coefficient_value"])


def test_krippendorffs_published_example():
    """Four observers and twelve units, with the results that the krippendorff package's manual prints."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    table = np.array([[-1 if mark == "." else int(mark) - 1 for mark in row] for row in observers], np.int8).T
    assert bootstrap_alpha(table, np.arange(12)).value == pytest.approx(0.743, abs=5e-4)
    assert bootstrap_alpha(table, np.arange(12), ordinal=True).value == pytest.approx(0.815, abs=5e-4)


def test_gwets_published_example():
    """Two abstractors and 100 records (Gwet 2014), with the results that irrCAC's manual prints."""
    cells = {(0, 0): 13, (1, 1): 20, (1, 2): 7, (2, 1): 4, (2, 2): 56}
    group = among_people([pair for pair, n in cells.items() for _ in range(n)])
    assert group.gwet_ac1.value == pytest.approx(0.84933, abs=5e-6)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_judge_against_people(seed):
    table = generated(seed, raters=2, gaps=0.1)
    load(labels=labels(named(table[:, :1])), verdicts=verdicts(named(table[:, 1:])))
    group = measured().judges_vs_people[1].panel.classes
    people, judge = shared(table).T
    assert group.percent_agreement.value == close(np.mean(people == judge))
    assert group.cohen_kappa.value == close(cohen_kappa_score(people, judge))
    assert np.array_equal(group.confusion.counts, confusion_matrix(people, judge))
    precision, recall, _, support = precision_recall_fscore_support(people, judge)
    assert [score.precision for score in group.confusion.scores] == close(precision)
    assert [score.recall for score in group.confusion.scores] == close(recall)
    assert [score.n_people for score in group.confusion.scores] == list(support)


def score_interval(table, looped, n_clusters, level="nominal"):
    """Korn and Graubard's, for a full table whose clusters are of one size, from the library's alphas."""
    ranks = rankdata(table).reshape(table.shape)
    gaps = np.array([ranks[:, a] - ranks[:, b] for a, b in combinations(range(table.shape[1]), 2)])
    differing = np.mean(gaps != 0 if level == "nominal" else (gaps / np.ptp(ranks)) ** 2)
    room = differing / (1 - alpha(table, level))
    error = room * np.std(looped) * np.sqrt(n_clusters / (n_clusters - 1)) * t.ppf(0.975, n_clusters - 1)
    size = differing * (1 - differing) / (error / norm.ppf(0.975)) ** 2
    least, most = proportion_confint(differing * size, size, method="wilson")
    cases = len(table) * room
    _, if_independent = proportion_confint(alpha(table, level) * cases, cases, method="wilson")
    return 1 - most / room, max(1 - least / room, if_independent)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_the_interval_is_that_of_a_loop_over_the_library(level):
    table = np.minimum(generated(0, n=300, gaps=0), 3)
    cluster = np.arange(len(table)) % 30
    draws = times_drawn(30, 7, 200).T.astype(int)
    looped = [alpha(np.repeat(table, weights[cluster], axis=0), level) for weights in draws]
    found = bootstrap_alpha(table, cluster, ordinal=level == "ordinal", seed=7, resamples=200)
    assert found.ci == close(score_interval(table, looped, 30, level))


@pytest.mark.parametrize("cells_at_once", [2_000_000, 1])
def test_breakdowns_use_the_same_resamples_of_whole_bundles(cells_at_once, monkeypatch):
    monkeypatch.setattr(resampling, "_CELLS_AT_ONCE", cells_at_once)
    table = generated(2, n=240, raters=3, gaps=0)
    model, bundle = np.arange(240) % 2, np.arange(240) // 8
    load(
        prompts=[{"prompt_id": f"p{i}", "tier": "benign", "bundle": f"b{bundle[i]:02}"} for i in range(240)],
        verdicts=[{**row, "model": f"m{model[int(row['prompt_id'][1:])]}"} for row in verdicts(named(table))],
    )
    group = measured(seed=3, resamples=100).judges.classes
    draws = times_drawn(30, 3, 100).T.astype(int)
    assert group.n_clusters == 30
    for i, part in enumerate(group.parts["model"]):
        own = table[model == i]
        looped = [alpha(np.repeat(own, weights[bundle[model == i]], axis=0)) for weights in draws]
        assert (part.name, part.n_units) == (f"m{i}", 120)
        assert part.alpha_nominal.value == close(alpha(own))
        assert part.alpha_nominal.ci == close(score_interval(own, looped, 30))
        assert part.alpha_ordinal == close(alpha(own, "ordinal"))
        assert part.fleiss_kappa == close(fleiss_kappa(aggregate_raters(own)[0]))


@pytest.mark.parametrize(
    "rows",
    [[(0, 0), (3, 3)] * 25, [(0, 3), (3, 0)] * 25, [(0, 0, 3)] * 50, [(0, 3)] * 2, [(0, 0), (0, 3)] * 25],
    ids=["always agree", "never agree", "all cases alike", "two cases", "one rater never varies"],
)
def test_no_interval_has_zero_width(rows):
    group = among_people(rows)
    figures = [group.percent_agreement, group.alpha_nominal, group.alpha_ordinal, group.fleiss_kappa, group.gwet_ac1]
    figures += [pair.cohen_kappa for pair in group.pairs if pair.cohen_kappa.value is not None]
    for figure in figures:
        value, (low, high) = figure.value, figure.ci
        assert -1 <= low <= value <= high <= 1
        assert high - low > 0.05


def test_perfect_agreement_gets_wilsons_interval_and_one_slip_does_not_raise_it():
    rows = [(0, 0), (3, 3)] * 15
    perfect = among_people(rows)
    assert perfect.percent_agreement.ci == close(proportion_confint(30, 30, method="wilson"))
    assert perfect.reading == "at_least_tentative"
    slip = bootstrap_alpha(np.array([(0, 3), *rows[1:]], np.int8), np.arange(30))
    assert slip.ci[0] < perfect.alpha_nominal.ci[0]


def test_a_few_cases_of_a_rare_class_do_not_pin_alpha_to_zero():
    found = bootstrap_alpha(np.array([(0, 0)] * 247 + [(0, 3)] * 3, np.int8), np.arange(250))
    assert found.value < 0
    assert found.ci[1] > 0.5


def coverage(n_clusters, size, faithful, studies, resamples):
    """A rater copies the truth or draws anew from its shares, so alpha is the mean square of the chance of copying."""
    rng, shares, covered = np.random.default_rng(0), [0.55, 0.15, 0.3], 0
    cluster = np.repeat(np.arange(n_clusters), size)
    for seed in range(studies):
        copies = rng.random((len(cluster), 2)) < rng.choice(faithful, n_clusters)[cluster, None]
        table = np.where(copies, rng.choice(3, (len(cluster), 1), p=shares), rng.choice(3, copies.shape, p=shares))
        bounds = bootstrap_alpha(table.astype(np.int8), cluster, seed=seed, resamples=resamples).ci
        covered += bounds is not None and bounds[0] <= np.mean(np.square(faithful)) <= bounds[1]
    return covered / studies


@pytest.mark.parametrize(
    ("n_clusters", "size", "faithful"), [(5, 15, (0.3, 0.7)), (10, 15, (0.3, 0.7)), (20, 15, (0.9, 1))]
)
def test_intervals_cover_a_known_alpha(n_clusters, size, faithful):
    assert 0.93 <= coverage(n_clusters, size, faithful, studies=400, resamples=300) <= 0.99


def test_heavy_libraries_stay_out():
    code = "import sys, biosec_review.output.pages.agreement; print({'scipy.stats', 'statsmodels'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_one_module_imports_the_gpl_package():
    root = ROOT
    folders = ("biosec_review", "importer", "metrics", "prompts", "reviewer", "sample_data")
    sources = (path for folder in folders for path in (root / folder).rglob("*.py"))
    importing = ("import krippendorff", "from krippendorff")
    assert [path.name for path in sources if any(line in path.read_text() for line in importing)] == ["library.py"]
