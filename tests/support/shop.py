"""A tiny source of a user's own, for tests that run real dbt many times."""

DECLARATION = """
sources:
  - name: NAME
    schema: bronze
    tables:
      - name: sales
        identifier: NAME_sales
        config:
          meta: {files: [sales.csv], key: [id]}
        columns:
          - {name: id, data_type: integer}
          - {name: amount, data_type: integer}
"""
STAGING = "select id::integer as id, amount::integer as amount from {{ source('NAME', 'sales') }}"
SALES = "select * from {{ ref('stg_NAME__sales') }}"
TOTAL = "select count(*) as sales, sum(amount) as amount from {{ ref('NAME_sales') }}"
DOCS = """
models:
  - name: NAME_sales
    description: One row per sale; it's "all" of them.
    config: {meta: {indexed: [amount]}}
    columns:
      - {name: id, description: The sale., data_tests: [unique, not_null]}
"""
NOT_NEGATIVE = "select * from {{ ref('NAME_sales') }} where amount < 0"


def add_shop(project, name="shop"):
    files = {
        "models/staging/NAME/sources.yml": DECLARATION,
        "models/staging/NAME/stg_NAME__sales.sql": STAGING,
        "models/marts/NAME/NAME_sales.sql": SALES,
        "models/marts/NAME/NAME_sales.yml": DOCS,
        "models/marts/NAME/NAME_total.sql": TOTAL,
        "tests/NAME/NAME_amounts_are_not_negative.sql": NOT_NEGATIVE,
    }
    for path, text in files.items():
        project.write(f"dbt/{path}".replace("NAME", name), text.replace("NAME", name))
    put_sales(project, 10, 20, 30, name=name)


def put_sales(project, *amounts, name="shop"):
    lines = "".join(f"{id},{amount}\n" for id, amount in enumerate(amounts, 1))
    (project.raw(name) / "sales.csv").write_text(f"id,amount\n{lines}")


def live_amounts(project, name="shop"):
    return [
        amount for (amount,) in project.sql(f"select amount from marts.{name}_sales order by id")
    ]
