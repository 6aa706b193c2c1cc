with dated as (
    select
        {{ plain_code('scac') }} as scac,
        trim(carrier_name) as carrier_name,
        smdg_code,
        valid_from::date as valid_from,
        substring(_file from '[12][0-9]{3}-[01][0-9]-[0-3][0-9]') as file_date,
        coalesce(is_synthetic::boolean, false) as is_synthetic,
        _file
    from {{ source('ocean', 'carriers') }}
)

select distinct on (scac, listed_on)
    scac,
    carrier_name,
    smdg_code,
    coalesce(
        valid_from,
        case when pg_input_is_valid(file_date, 'date') then file_date::date end,
        '1970-01-01'
    ) as listed_on,
    is_synthetic
from dated
where scac is not null
order by scac asc, listed_on asc, _file desc, carrier_name asc, smdg_code asc
