import yaml

from tests.support.shop import add_shop

# The rows of (a, b), and how many keys are at fault.
CASES = {
    "distinct": ("(1, 'x'), (1, 'y'), (2, 'x')", 0),
    "same_hash": ("(1, 'x'), (4294967296, 'x')", 0),  # Postgres folds a bigint's halves together
    "repeated": ("(1, 'x'), (1, 'x'), (2, 'x')", 1),
    "equal_but_spelt_apart": ("(1.0, 'x'), (1.00, 'x')", 1),
    "partly_null": ("(1, 'x'), (2, null), (null, 'y')", 2),
}


def test_unique_key_fails_on_repeats_and_nulls_only(make_project):
    project = make_project(name="keys")
    add_shop(project)
    models = []
    for name, (rows, _) in CASES.items():
        project.write(
            f"dbt/models/marts/shop/keys_{name}.sql", f"select * from (values {rows}) as _ (a, b)"
        )
        test = {"unique_key": {"name": name, "arguments": {"columns": ["a", "b"]}}}
        models.append({"name": f"keys_{name}", "data_tests": [test]})
    project.write("dbt/models/marts/shop/keys.yml", yaml.safe_dump({"models": models}))

    project.hallmark("run", "shop", ok=False)
    found = dict(project.sql("select name, failures from ops.test_findings('shop')"))
    assert found == {name: faults for name, (_, faults) in CASES.items() if faults}
