"""A source with both load modes and an incremental model, and its marts worked out in Python."""

import csv
import hashlib
import io
from collections import defaultdict

DECLARATION = """
sources:
  - name: NAME
    schema: bronze
    tables:
      - name: accounts
        identifier: NAME_accounts
        config:
          meta: {files: [accounts.csv], url: URL, key: [id]}
        columns:
          - {name: id, data_type: integer}
          - {name: holder}
      - name: entries
        identifier: NAME_entries
        config:
          meta: {files: [entries_*.csv], key: [id], mode: by_file, tolerance: 1}
        columns:
          - {name: id, data_type: integer}
          - {name: account, data_type: integer}
          - {name: amount, data_type: integer}
"""
FILES = {
    "models/staging/NAME/sources.yml": DECLARATION,
    "models/staging/NAME/stg_NAME__entries.sql": """
        with typed as (
            select id::integer, account::integer, amount::integer, _file, _line
            from {{ source('NAME', 'entries') }}
        )
        select id, account, amount from {{ newest_per_key('typed', 'NAME', 'entries') }}""",
    "models/marts/NAME/NAME_accounts.sql": """
        {{ config(meta={'key': 'id'}) }}
        select id::integer, holder from {{ source('NAME', 'accounts') }}""",
    "models/marts/NAME/NAME_entries.sql": """
        {{ config(materialized='incremental', incremental_strategy='sync', unique_key='id') }}
        select * from {{ ref('stg_NAME__entries') }}""",
    # It has no key, and rows that repeat.
    "models/marts/NAME/NAME_balances.sql": """
        with accounts as (select * from {{ ref('NAME_accounts') }})
        select holder, count(amount) as entries, sum(amount) as balance
        from accounts left join {{ ref('NAME_entries') }} on account = accounts.id
        group by accounts.id, holder""",
    "tests/NAME/NAME_entries_are_sound.sql": """
        select * from {{ ref('NAME_entries') }}
        where amount < 0 or account not in (select id from {{ ref('NAME_accounts') }})""",
}
COLUMNS = {
    "accounts": "id, holder",
    "entries": "id, account, amount",
    "balances": "holder, entries, balance",
}
HOLDERS = ["Ann", "Ann", "Zoë, Ltd", 'The "Forge"', "a\\b", "two\nlines", None]
UNREADABLE = "oops"


class Ledger:
    """The input is `accounts`, {id: holder}, and `entries`, {file: {id: (account, amount)}}."""

    def __init__(self, project, chance, name="ledger", size=20, site=None):
        """With a `site`, the accounts are downloaded from there."""
        self.project, self.chance, self.name, self.size = project, chance, name, size
        self.site = site
        for path, text in FILES.items():
            text = text.replace("URL", f'"{site.url}"' if site else "null")
            project.write(f"dbt/{path}".replace("NAME", name), text.replace("NAME", name))
        project.env.pop("HALLMARK_OFFLINE", None)
        self.accounts, self.entries, self._written = {}, {}, {}
        self._next_account = 0
        for _ in range(size):
            self.add_account()
        for _ in range(3):
            self.add_file()
        self.write()

    def add_account(self):
        self.accounts[self._next_account] = self.any_holder()
        self._next_account += 1

    def add_file(self):
        """Some of its ids are in earlier files too."""
        ids = self.chance.sample(range(6 * self.size), self.size)
        self.entries[len(self.entries) + 8] = {id: self.any_entry() for id in ids}

    def any_holder(self):
        return self.chance.choice(HOLDERS)

    def any_entry(self):
        # Half of the accounts stay without entries.
        account = self.chance.randrange(self.size // 2)
        return account, self.chance.choice([None, 0, self.chance.randrange(1000)])

    def change(self):
        """A good day's changes to both tables. Returns what marts should then hold."""
        self.add_account()
        entries = self.chance.choice(list(self.entries.values()))
        for id in self.chance.sample(sorted(entries), len(entries) // 3):
            del entries[id]
            entries[self.chance.randrange(6 * self.size)] = self.any_entry()
        entries[6 * self.size + self._next_account] = self.any_entry()
        self.write()
        return self.expected()

    def files(self):
        files = {"accounts.csv": [("id", "holder"), *self.accounts.items()]}
        for number, entries in self.entries.items():
            rows = [(id, *entry) for id, entry in entries.items()]
            files[f"entries_{number}.csv"] = [("id", "account", "amount"), *rows]
        return files

    def write(self):
        """Only the files that have changed, so that one which was cleared out stays away."""
        for name, rows in self.files().items():
            if self._written.get(name) == rows:
                continue
            self._written[name], text = rows, io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(rows)
            if self.site and name == "accounts.csv":
                self.site.body = text.getvalue().encode()
            else:
                (self.project.raw(self.name) / name).write_bytes(text.getvalue().encode())

    def current_entries(self):
        return {
            id: entry
            for number in sorted(self.entries)
            for id, entry in self.entries[number].items()
            if entry[1] != UNREADABLE
        }

    def expected(self):
        """What a full refresh of the input gives, in the form of `published`."""
        entries, amounts = self.current_entries(), defaultdict(list)
        for account, amount in entries.values():
            amounts[account] += [] if amount is None else [amount]
        balances = [
            (holder, len(amounts[id]), sum(amounts[id]) if amounts[id] else None)
            for id, holder in self.accounts.items()
        ]
        entry_rows = [(id, *entry) for id, entry in entries.items()]
        return tuple(map(_digest, (self.accounts.items(), entry_rows, balances)))

    def published(self, db=None):
        """A digest of each published table, all from one query."""
        tables = [
            f"""(select count(*) || ' rows ' || md5(string_agg(line, '' order by line collate "C"))
                from marts.{self.name}_{table}, format('{"%s|" * (1 + columns.count(","))};',
                {columns}) as line) as {table}"""
            for table, columns in COLUMNS.items()
        ]
        return tuple((db.rows if db else self.project.sql)(f"select {', '.join(tables)}")[0])

    def heals(self):
        """Check that a plain run publishes the input as it is now."""
        self.project.hallmark("run", self.name)
        assert self.published() == self.expected()


def _digest(rows):
    lines = sorted("".join(f"{'' if v is None else v}|" for v in row) + ";" for row in rows)
    return f"{len(lines)} rows {hashlib.md5(''.join(lines).encode()).hexdigest()}"
