import numpy as np
import pytest

from fiftyone_mwd.scoring.counting import frames_likeliest_to_hold_most, points_on_density, points_on_heatmap


def test_picks_go_to_different_moments_before_neighbours():
    seconds = np.arange(3600.0)
    counts = sum(most * np.exp(-(((seconds - at) / 4) ** 2)) for at, most in ((100, 9), (900, 8), (2000, 7)))
    assert frames_likeliest_to_hold_most(seconds, counts, 3) == [100, 900, 2000]


@pytest.mark.parametrize("seed", range(20))
def test_picks_are_distinct_and_begin_with_the_highest(seed):
    random = np.random.default_rng(seed)
    counts = random.choice([0, 1, 2.5, np.nan], seed)
    picks = frames_likeliest_to_hold_most(random.integers(0, 5, seed), counts)
    assert len(set(picks)) == len(picks) == min(5, seed)
    assert not picks or np.nan_to_num(counts)[picks[0]] == np.nan_to_num(counts).max()


@pytest.mark.parametrize("seed", range(10))
def test_a_density_gives_as_many_separate_points_as_it_sums_to(seed):
    density = np.random.default_rng(seed).gamma(0.02, 3, (12, 16))
    points = points_on_density(density)
    assert len(set(points)) == len(points) == round(density.sum())
    assert all(0 <= value <= 1 for point in points for value in point)


def test_points_lie_on_the_animals():
    density = np.zeros((10, 20))
    density[2, 4], density[6:9, 14:17] = 1, 1 / 9
    assert points_on_density(density) == [(0.225, 0.25), (0.775, 0.75)]


def test_a_curved_animal_gets_its_point_on_its_body():
    heat = np.zeros((10, 10))
    heat[1:9, 1] = heat[8, 1:9] = 0.9
    [(x, y)] = points_on_heatmap(heat, 0.5)
    assert heat[int(y * 10), int(x * 10)] and not points_on_heatmap(heat, 0.95)
