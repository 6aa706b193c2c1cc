select
    origin_unlocode,
    dest_unlocode,
    distance_nm::numeric(7, 1) as distance_nm,
    passages,
    cut_off_by
from {{ source('ocean', 'distances') }}
