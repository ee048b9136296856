"""Simulated archives, and the check that a batch's results are those of scanning each survey."""

import json

import numpy as np
import pandas as pd

import deckwave as dw
from deckwave.io.output import to_json

RATE_HZ = 102_400


def hits(count, seed=0):
    """The last fifth flex, as delaminated concrete does."""
    random, time_s = np.random.default_rng(seed), np.arange(900) / RATE_HZ
    frequencies_hz = np.where(np.arange(count) < 0.8 * count, 9500, 2500) * random.normal(1, 0.01, count)
    records = random.normal(0, 0.003, (count, 1024))
    records[:, 124:] += np.exp(-time_s / 1e-3) * np.sin(2 * np.pi * frequencies_hz[:, None] * time_s)
    return records.astype(np.float32)


def save(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, samples=samples, sample_rate_hz=RATE_HZ)


def named_folder(folder, count=20, seed=0):
    for index, record in enumerate(hits(count, seed)):
        save(folder / f"{'ABCDEFGH'[index // 5]}{index % 5 + 1}.npz", record)


def places(count, width=6):
    return {"x_m": np.arange(count) % width * 0.2, "y_m": np.arange(count) // width * 0.2}


def mixed_archive(root):
    """Return the names of its surveys."""
    named_folder(root / "2019" / "north")
    (root / "2019" / "north" / "C3.npz").write_bytes(b"not an archive")
    (root / "2019" / "north" / "photo.jpg").write_bytes(b"jpg")

    # Three decks whose rows alternate. One record is saved in two of them, and one file is missing.
    records = hits(72, seed=1)
    records[70] = records[0]
    for index, record in enumerate(records[:-1]):
        save(root / "2020" / "records" / f"{index}.npz", record * 3 ** (index % 3 == 2))
    table = {"file": [f"records/{index}.npz" for index in range(72)], "deck": ["a", "b", "c"] * 24}
    table |= {name: values.repeat(3) for name, values in places(24).items()}
    pd.DataFrame(table | {"note": "=1+1", "survey": "May"}).to_csv(root / "2020" / "hits.csv", index=False)

    # One file serves two decks, in an order of its own; another is listed whole.
    (root / "2021").mkdir()
    np.save(root / "2021" / "all.npy", hits(300, seed=2))
    np.save(root / "2021" / "more.npy", hits(30, seed=3))
    table = pd.DataFrame(
        {"file": "all.npy", "record": np.arange(300)[::-1], "deck": ["a", "b"] * 150, **places(300, 20)}
    ).assign(sample_rate_hz=RATE_HZ, thickness_m=[0.2, 0.15] * 150, verdict="old", label="sound")
    table.to_csv(root / "2021" / "east.csv", index=False)
    (root / "2021" / "west.csv").write_text(f"file,deck,sample_rate_hz\nmore.npy,a,{RATE_HZ}\n")
    return ["2019/north", "2020/hits.csv", "2021/east.csv", "2021/west.csv"]


def read_hits(output):
    return pd.read_parquet(sorted(output.glob("*.parquet")))


def in_order(rows):
    return rows.sort_values(["survey", "file", "record"]).reset_index(drop=True)


def assert_equals_scans(output, archive, surveys, model="physics", reference=None, **options):
    found, summary = read_hits(output), json.loads((output / "summary.json").read_text())
    assert set(found["survey"]) == set(surveys)
    assert summary["hits"] == len(found)
    for name in surveys:
        scan = dw.echo.load(model).scan(dw.read_survey(archive / name, **options), reference=reference)
        expected = in_order(scan.hits.rename(columns={"survey": "survey_survey"}).assign(survey=name))
        own = in_order(found[found["survey"] == name])
        pd.testing.assert_frame_equal(own[expected.columns], expected, check_dtype=False, check_exact=True)
        assert own.drop(columns=expected.columns).isna().all(axis=None)
        about = {"survey": name, "coordinates": scan.summary["coordinates"]}
        decks = [deck | about for deck in json.loads(to_json(scan.summary["decks"]))]
        assert [deck for deck in summary["decks"] if deck["survey"] == name] == decks
