import random
from collections import Counter

import pytest

import glan_qna_kr
from glan import api
from glan.shape import stream
from support import EXAM, make_rows


def levelled(sizes):
    levels = [level for level, size in sizes.items() for _ in range(size)]
    return make_rows(len(levels), levels=random.Random(0).sample(levels, len(levels)))


def load(rows, **options):
    return glan_qna_kr.load("level-stratified", source=rows, **options)


def test_levels_are_equal_and_a_tiny_one_is_kept_whole():
    splits = load(levelled({100: 300, 200: 1000, 300: 500, 800: 1, 900: 20}))
    assert Counter(splits["train"]["level"]) == {100: 294, 200: 294, 300: 294, 800: 1, 900: 19}
    assert Counter(splits["test"]["level"]) == {100: 6, 200: 6, 300: 6, 900: 1}


def test_shuffling_is_seeded_and_keeps_rows_whole(monkeypatch):
    monkeypatch.setattr(stream, "_PILE_ROWS", 64)
    monkeypatch.setattr("glan.tables.shard.SHARD_ROWS", 100)
    rows = make_rows(600)
    train = load(rows)["train"].to_list()
    ids = [row.pop("id") for row in train]
    assert train == [rows[id] for id in ids] and ids != sorted(ids)
    assert (
        ids
        == list(load(rows, threads=1, test_share=0.02)["train"]["id"])
        != list(load(rows, seed=1)["train"]["id"])
    )


def test_upsampling_repeats_train_alone():
    splits = load(levelled({100: 100, 200: 400}), upsample=True)
    assert Counter(splits["train"]["level"]) == {100: 392, 200: 392}
    assert len(set(splits["train"]["id"])) == 98 + 392
    assert len(set(splits["test"]["id"])) == len(splits["test"]) == 4
    assert not set(splits["train"]["id"]) & set(splits["test"]["id"])


def test_near_duplicates_stay_on_one_side():
    rows = make_rows(300)
    rows += [row | {"question": row["question"] + "!", "level": 100} for row in rows]
    splits = load(rows, test_share=0.2)
    assert len(splits["test"]) > 20
    assert not {id % 300 for id in splits["train"]["id"]} & {
        id % 300 for id in splits["test"]["id"]
    }


def test_a_huge_cluster_is_neither_held_out_nor_counted():
    rows = make_rows(200, levels=[100])
    assert len(load(rows[:1] * 5000 + rows)["test"]) == 4


def test_a_level_with_one_row_or_none():
    splits = load(levelled({100: 1, 200: 1}), levels=[100, 200, 700])
    assert list(splits) == ["train"] and sorted(splits["train"]["level"]) == [100, 200]
    with pytest.raises(api.GlanError, match="remove every row"):
        load(levelled({100: 3}), levels=[700])


def test_both_test_splits_draw_on_one_held_out_set(tmp_path):
    rows = levelled({100: 300, 200: 900, 900: 2})
    api.refresh(rows, tmp_path, benchmark=EXAM)
    sft, stratified = (
        glan_qna_kr.load(name, source=tmp_path) for name in ("sft", "level-stratified")
    )
    held = set(sft["test"]["id"])
    assert Counter(rows[id]["level"] for id in held) == {100: 6, 200: 18, 900: 1}
    assert set(stratified["test"]["id"]) <= held
    assert not held & {*sft["train"]["id"], *stratified["train"]["id"]}
    with pytest.raises(api.GlanError, match="--config sft"):
        api.build(rows, tmp_path, config="level-stratified", seed=5)
