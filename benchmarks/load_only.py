"""Only the load step of `hallmark run SOURCE`."""

import sys

from hallmark.pipeline.lease import Owner, lease
from hallmark.settings import Settings
from hallmark.warehouse import open_warehouse
from ingestion.loader import load_source
from ingestion.loader.plan import LoadOptions

settings = Settings.load()
warehouse, source = open_warehouse(settings), settings.source(sys.argv[1])
owner = Owner.this_process("load")
with lease(warehouse, source.name, owner):
    folder = settings.raw_folder(source)
    print(load_source(warehouse.connect, source, folder, owner.token, LoadOptions()))
