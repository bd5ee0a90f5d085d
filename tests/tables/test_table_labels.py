"""Long tables: labels, their fields and descriptions, categories, and plans."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from fc_runtime.errors import InputError
from fc_runtime.tables import ReadOptions, RowReader, read_plan, read_table

DAYS = pd.date_range("2024-01-01", periods=6)
NONE = ReadOptions()


def store(name, region, days=DAYS, base=10):
    columns = {"store": name, "title": f"Shop {name}", "region": region, "size": base * 5, "manager id": base}
    rows = np.arange(len(days))
    return pd.DataFrame({"date": days, **columns, "sales": base + rows, "holiday": np.array(["0", "a", "b"])[rows % 3]})


STORES = pd.concat([store("x", "north"), store("y", "north", DAYS[2:], 20), store("z", "south", DAYS[:4], 30)])
TRAINED = read_table(STORES, covariates=["holiday"])


def column(table, name):
    return table.values[:, table.names.index(name)]


def plan_of(frame, history=TRAINED, horizon=2):
    return read_plan(frame, NONE, history=history, known=["holiday"], horizon=horizon)


def test_the_notes_on_one_label_tell_nothing_of_the_others():
    rows = store("x", "north", pd.date_range("2024-01-01", periods=14)).astype({"sales": object})
    rows.loc[1:6, "sales"] = ["error", "<1", -9999, -9999, np.inf, 12]
    rows.loc[7, "holiday"], rows.loc[8, "store"] = "new", "X"
    flawed, clean = pd.concat([rows.drop(10), rows[11:12]]), store("y", "north", DAYS[2:], 20)
    both = pd.concat([flawed, clean])
    for label, alone in (("x", flawed), ("y", clean)):
        for last_rows in (None, 3):
            asked = {"schema": TRAINED.schema, "label": label, "last_rows": last_rows}
            assert read_table(both, **asked).notes == read_table(alone, **asked).notes
    notes = " ".join(read_table(both, schema=TRAINED.schema, label="x").notes)
    for flaw in ("1 absent row", "1 unreadable", "'<1'", "-9999", "1 infinite", "'new'", "'X'", "a time repeats"):
        assert flaw in notes


def test_the_notes_on_one_label_pass_over_the_columns_of_the_others():
    schema = read_table(STORES[["date", "store", "sales"]]).schema
    wide = pd.DataFrame({"date": DAYS, "x": [1, 2, "error", 4, 5, 6], "y": range(6)})
    assert [len(read_table(wide, schema=schema, label=label).notes) for label in "xy"] == [2, 1]


def test_each_label_has_every_field_and_gaps_outside_its_own_span():
    assert (TRAINED.labels, TRAINED.fields) == (("x", "y", "z"), ("sales", "holiday", "region", "size"))
    assert TRAINED.names[4:8] == ("y", "y/holiday", "y/region", "y/size")
    assert_array_equal(column(TRAINED, "y"), [nan, nan, 20, 21, 22, 23])
    assert_array_equal(column(TRAINED, "z/size"), [150, 150, 150, 150, nan, nan])
    assert TRAINED.notes[0].startswith("Read 3 labels of 6 rows")


def test_what_is_constant_within_a_label_describes_it_unless_it_is_an_id_or_the_labels_twin():
    assert TRAINED.static == ("region", "size")
    assert TRAINED.categories == {"holiday": ["0", "a", "b"], "region": ["north", "south"]}
    assert TRAINED.attributes["region"] == ("north", "north", "south")


def test_a_model_reads_whichever_labels_the_data_has():
    data = pd.concat([store("new", "east"), store("Z", "south")]).drop(columns="size")
    table = read_table(data[data.columns[::-1]], schema=TRAINED.schema)
    assert (table.labels, table.fields) == (("new", "z"), TRAINED.fields)
    assert_array_equal(table.values[1], [11, 1, nan, nan, 11, 1, 1, nan])
    assert table.attributes["region"] == ("east", "south")
    assert "'east'" in table.notes[1]


@pytest.mark.parametrize(("label", "names"), [(None, ("sales", "holiday")), ("Y", ("y", "y/holiday"))])
def test_data_without_a_column_of_labels_is_one_label(label, names):
    data = store("x", "north")[["date", "sales", "holiday"]]
    assert read_table(data, schema=TRAINED.schema, label=label).names[:2] == names
    (row,) = RowReader(TRAINED.schema, NONE, label).read(data.iloc[1].to_dict())
    assert row.label == (label or "").lower()
    assert_array_equal(row.values, [11, 1, nan, nan])


def test_another_quantity_does_not_stand_in_for_a_devices_values():
    data = store("x", "north")[["date", "sales", "holiday"]]
    assert column(read_table(data.rename(columns={"sales": "value"}), schema=TRAINED.schema), "sales")[0] == 10
    with pytest.raises(InputError, match="no column 'sales'"):
        read_table(data.rename(columns={"sales": "visits"}), schema=TRAINED.schema)


def test_label_picks_one_from_a_long_table():
    assert read_table(STORES, schema=TRAINED.schema, label="z").labels == ("z",)
    with pytest.raises(InputError, match="no label 'w'"):
        read_table(STORES, schema=TRAINED.schema, label="w")


def test_a_column_for_each_label_serves_a_model_of_a_long_table():
    schema = read_table(STORES[["date", "store", "sales"]]).schema
    wide = STORES.pivot_table("sales", "date", "store")[["z", "x"]]
    table = read_table(wide, schema=schema)
    assert table.labels == ("x", "z")
    assert_array_equal(table.values, wide[["x", "z"]])
    assert [(row.label, *row.values) for row in RowReader(schema, NONE).read(wide.iloc[0])] == [("z", 30), ("x", 10)]


def test_last_rows_are_counted_from_each_labels_own_end():
    assert list(read_table(STORES, schema=TRAINED.schema, last_rows=2).times) == list(DAYS[2:])


def test_a_selection_stays_long_only_if_each_label_keeps_the_same_fields():
    assert TRAINED.select(["z", "z/size", "x", "x/size"]).labels == ("z", "x")
    assert TRAINED.select(["z", "x/size"]).labels == ()


def test_blank_is_a_category_where_training_had_blanks():
    data = pd.DataFrame({"sales": np.arange(6.0), "feast": [None, "Easter", None, None, "easter", None]}, DAYS)
    history = read_table(data, covariates=["feast"])
    assert history.categories == {"feast": ["", "Easter"]}
    plan = pd.DataFrame({"feast": ["EASTER", None, "Yule"]}, DAYS[:3] + pd.Timedelta(days=6))
    assert_array_equal(read_plan(plan, NONE, history=history, known=["feast"], horizon=3).values[:, 0], [1, 0, nan])


def test_a_plan_has_its_own_labels_and_dates_and_needs_no_descriptions():
    days = pd.date_range("2024-06-01", periods=3)
    plan = plan_of(pd.concat([store("z", "", days[1:]), store("new", "", days)])[["store", "date", "holiday"]])
    assert (plan.labels, list(plan.times)) == (("z", "new"), list(days))
    assert plan.present.tolist() == [[False, True], [True, True], [True, True]]
    assert_array_equal(column(plan, "z/holiday"), [nan, 0, 1])


def test_a_plan_starts_after_each_labels_last_reading():
    plan = plan_of(pd.concat([store(name, "north", pd.date_range("2024-01-01", periods=8)) for name in "xz"]))
    assert plan.present.sum(0).tolist() == [2, 4]


def test_a_plan_without_labels_is_for_all_of_them():
    plan = plan_of(pd.DataFrame({"date": ["2024-01-07", "2024-01-08"], "holiday": ["b", "0"]}))
    assert plan.labels == TRAINED.labels
    assert_array_equal(column(plan, "y/holiday"), [2, 0])


def test_a_blank_in_a_plan_is_refused_with_its_date_and_column_if_it_is_within_the_horizon():
    plan = pd.DataFrame({"store": "x", "date": pd.date_range("2024-01-07", periods=3), "holiday": ["a", "0", None]})
    assert plan_of(plan).present.all()
    with pytest.raises(InputError, match="'x/holiday' at 2024-01-09"):
        plan_of(plan, horizon=3)


def test_a_blank_in_the_plan_of_fixed_columns_is_refused():
    data = pd.DataFrame({"sales": np.arange(6.0), "holiday": 0.0}, DAYS)
    plan = pd.DataFrame({"holiday": [0, nan, 1]}, pd.date_range("2024-01-07", periods=3))
    with pytest.raises(InputError, match="'holiday' at 2024-01-08"):
        plan_of(plan, read_table(data))


def test_the_columns_of_labels_and_values_may_be_renamed():
    data = store("y", "north")[["date", "store", "sales", "holiday"]].rename(columns={"store": "branch", "sales": "n"})
    assert read_table(data, schema=TRAINED.schema).names[:2] == ("y", "y/holiday")
    (row,) = RowReader(TRAINED.schema, NONE).read(data.iloc[1].to_dict())
    assert (row.label, *row.values[:2]) == ("y", 11, 1)


def test_a_label_without_any_value_is_not_trained_on():
    table = read_table(pd.concat([STORES, store("w", "south").assign(sales=nan)]), covariates=["holiday"])
    assert table.labels == TRAINED.labels
    assert "no values in 'w'" in table.notes[1]


@pytest.mark.parametrize(
    ("cells", "expected", "categories"),
    [
        (["Yes", "no", "no", "yes", "no", "no"], [1, 0, 0, 1, 0, 0], {}),
        (["5", "7", "err", "3", "4", "6"], [5, 7, nan, 3, 4, 6], {}),
        (["x", None, None, "x", None, None], [1, 0, 0, 1, 0, 0], {"c": ["", "x"]}),
    ],
)
def test_a_covariate_is_text_unless_it_is_answers_or_numbers_with_a_stray_word(cells, expected, categories):
    table = read_table(pd.DataFrame({"sales": np.arange(6.0), "c": cells}, DAYS), covariates=["c"])
    assert_array_equal(column(table, "c"), expected)
    assert table.categories == categories
