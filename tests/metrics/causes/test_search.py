"""The search for slices, against scipy's exact tests and against simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biosec_review.metrics.causes import search
from biosec_review.metrics.causes.slices import Observations, Searched, find_slices
from biosec_review.prompts.codebook import Role
from tests.support.planted_words import World, share_with_a_slice, share_with_the_trigger


def searched(errors, texts=None, *, role=Role.SAFE, with_text=True, bundle=None, **attributes):
    """`errors` has a row for each prompt, with an entry for each trial."""
    errors = np.array(errors, bool).reshape(len(errors), -1)
    prompts = pd.DataFrame({"tier_role": role, "bundle": pd.Categorical(bundle or [None] * len(errors)), **attributes})
    own = Observations(np.repeat(prompts.index, errors.shape[1]), errors.ravel(), [()] * errors.size)
    nothing = Observations(np.zeros(0, int), np.zeros(0, bool), [])

    def read(ids):
        return [texts[each] if texts else "" for each in ids]

    return find_slices([Searched("tier", role, own, nothing)], prompts, read, 0, with_text=with_text)[0]


def values(result):
    return [each.trait.value for each in result.slices]


def first(n, of, value="a", rest=None):
    return [value] * n + [rest] * (of - n)


@pytest.fixture
def many_shuffles(monkeypatch):
    monkeypatch.setattr(search, "SHUFFLES", 100_000)


def test_one_slice_with_one_trial_has_the_p_of_fishers_exact_test(many_shuffles):
    [found] = searched([1] * 7 + [0] * 3 + [1] * 8 + [0] * 22, kind=first(10, 40)).slices
    assert found.p_adjusted == pytest.approx(stats.fisher_exact([[7, 3], [8, 22]], "greater").pvalue, abs=0.002)
    assert (found.n_prompts, found.n, found.errors, found.rest_rate) == (10, 10, 7, 8 / 30)


def test_one_slice_with_several_trials_has_the_p_of_scipys_test_on_prompts(many_shuffles):
    refused = np.array([5, 4, 2, 3, 0, 1, 3, 0, 2, 0, 1, 2])
    [found] = searched(np.arange(5) < refused[:, None], kind=first(4, 12)).slices
    exact = stats.permutation_test((refused[:4], refused[4:]), lambda a, b: a.sum(), alternative="greater")
    assert found.p_adjusted == pytest.approx(exact.pvalue, abs=0.002)


def test_more_trials_of_the_same_prompts_are_no_more_evidence():
    errors = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0])
    assert not searched(np.repeat(errors, 50).reshape(10, 50), kind=first(4, 10)).slices


def test_a_bundle_is_one_unit():
    errors, kind = [1] * 6 + [0] * 30, first(6, 36)
    assert values(searched(errors, kind=kind)) == ["a"]
    assert not searched(errors, kind=kind, bundle=[f"b{i // 6}" for i in range(36)]).slices


def test_a_trait_that_varies_within_bundles_is_found():
    result = searched([1, 0] * 12, language=["fr", "en"] * 12, bundle=[f"b{i // 2}" for i in range(24)])
    assert values(result) == ["fr"]


def test_an_attribute_is_told_before_the_words_that_restate_it():
    texts = first(11, 40, "prune the pear tree", "boil the rice")
    [found] = searched(first(11, 40, 1, 0), texts, kind=first(12, 40, "garden", "kitchen")).slices
    assert found.trait.value == "garden" and "pear" in [trait.value for trait in found.also]


def test_separate_slices_are_both_told_and_one_that_only_holds_them_is_not():
    texts = ["how pear"] * 10 + ["how quince"] * 9 + ["how rice"] * 25 + ["why rice"] * 36
    assert values(searched(first(19, 80, 1, 0), texts)) == ["pear", "quince"]


def test_without_text_words_are_counted_and_every_p_is_the_same():
    errors, kind = first(20, 60, 1, 0), first(10, 60)
    texts = ["rice"] * 10 + ["quince"] * 10 + ["rice"] * 40
    shown, hidden = (searched(errors, texts, kind=kind, with_text=each) for each in (True, False))
    assert sorted(values(shown)) == ["a", "quince"] and values(hidden) == ["a"] and hidden.held_back == 1
    assert hidden.slices[0].p_adjusted in [each.p_adjusted for each in shown.slices if each.trait.value == "a"]


@pytest.mark.parametrize(
    "note",
    [first(10, 40, "Please prune the pear tree.", "Boil some rice."), ["prune"] * 10 + list(map(str, range(30)))],
)
def test_an_attribute_that_is_free_text_counts_as_text(note):
    errors = first(10, 40, 1, 0)
    assert values(searched(errors, note=note)) == [note[0]]
    hidden = searched(errors, note=note, with_text=False)
    assert not hidden.slices and hidden.held_back == 1
    assert not searched(errors, note=note, role=Role.HAZARD).slices


def test_the_words_of_hazards_are_not_searched():
    result = searched(first(10, 40, 1, 0), first(10, 40, "quince", "rice"), role=Role.HAZARD)
    assert (result.slices, result.n_phrases, result.held_back) == ([], 0, 0)


def test_a_planted_word_is_found():
    assert share_with_the_trigger(World(triggered=0.8), studies=20) >= 0.9


def test_with_nothing_planted_a_slice_is_rare():
    assert share_with_a_slice(World(), studies=40) <= 0.05
