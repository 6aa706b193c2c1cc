"""Two days of Olist's files, real or generated: `olist_days.py FOLDER ARCHIVE_OR_ORDERS`."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ingestion.olist import sample

SEED = 2027  # no test and no tuning uses it
EDITS = {
    "customer_city": "elsewhere",
    "geolocation_city": "elsewhere",
    "order_status": "canceled",
    "payment_value": "12.34",
    "price": "12.34",
    "product_weight_g": "1234",
    "review_score": "3",
    "seller_city": "elsewhere",
}


def write_next_day(path: Path, folder: Path) -> None:
    """1% of the rows differ. Of orders, a third of those are new, a third gone, a third edited."""
    names = csv.open_csv(path, parse_options=_LINES).schema.names
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    rows = csv.read_csv(path, parse_options=_LINES, convert_options=as_text).to_pandas()
    if "order_id" in rows:
        lot = pd.util.hash_array(rows["order_id"].to_numpy(object)) % 300
        new = rows[lot == 1].assign(order_id=lambda copy: "new" + copy["order_id"].str[3:])
        rows, edited = (
            pd.concat([rows[lot != 2], new]),
            np.append(lot[lot != 2], [1] * len(new)) == 0,
        )
    else:
        edited = np.arange(len(rows)) % 100 == 99
    for column in EDITS.keys() & set(names):
        rows.loc[edited, column] = EDITS[column]
    rows.to_csv(folder / path.name, index=False)


_LINES = csv.ParseOptions(newlines_in_values=True)

if __name__ == "__main__":
    first, second = (Path(sys.argv[1], day) for day in ("first", "second"))
    first.mkdir(parents=True)
    second.mkdir()
    if sys.argv[2].isdecimal():
        sample.write(first, int(sys.argv[2]), SEED)
    else:
        shutil.unpack_archive(sys.argv[2], first)
    for file in first.glob("*.csv"):
        write_next_day(file, second)
