-- Comtrade also breaks each total down by commodity, transport, customs and second partner.
with totals as (
    select
        reporter_code::integer as reporter_code,
        partner_code::integer as partner_code,
        flow_code = 'M' as is_import,
        period::integer as trade_year,
        round(primary_value::numeric) as trade_value_usd,
        coalesce(is_synthetic::boolean, false) as has_synthetic_priors
    from {{ source('ocean', 'comtrade') }}
    where
        flow_code in ('M', 'X')
        and cmd_code = 'TOTAL'
        and period ~ '^[0-9]{4}$'
        and coalesce(mot_code, '0') = '0'
        and coalesce(partner2_code, '0') = '0'
        and coalesce(customs_code, 'C00') = 'C00'
        and primary_value is not null
)

-- Where both countries report a flow, the importer's figure is the better kept.
select distinct on (exporter_code, importer_code)
    case when is_import then partner_code else reporter_code end as exporter_code,
    case when is_import then reporter_code else partner_code end as importer_code,
    trade_year,
    trade_value_usd,
    has_synthetic_priors
from totals
order by exporter_code asc, importer_code asc, trade_year desc, is_import desc, trade_value_usd asc
