"""The usual way to copy tables to BigQuery: `read_sql`, then `load_table_from_dataframe`."""

import os
import sys

import pandas as pd
import sqlalchemy
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

# The emulator refuses the one-request upload that the client would use for a small file.
bigquery.client._MAX_MULTIPART_SIZE = 0

engine = sqlalchemy.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg2:"))
client = bigquery.Client(
    os.environ["BIGQUERY_PROJECT"],
    AnonymousCredentials(),
    client_options={"api_endpoint": os.environ["BIGQUERY_ENDPOINT"]},
)
dataset = client.create_dataset(os.environ["BIGQUERY_DATASET"], exists_ok=True)
replace = bigquery.LoadJobConfig(write_disposition="WRITE_TRUNCATE")
for name in pd.read_sql("select name from ops.marts where source = 'olist'", engine)["name"]:
    frame = pd.read_sql(f"select * from marts.{name}", engine)
    job = client.load_table_from_dataframe(frame, dataset.table(name), job_config=replace)
    assert job.result().output_rows == len(frame)
