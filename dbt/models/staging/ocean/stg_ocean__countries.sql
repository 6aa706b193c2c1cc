with countries as (
    select * from {{ source('ocean', 'countries') }}
),

-- UNCTAD's export numbers the countries, and the World Bank's copy of it spells them.
connectivity as (
    select distinct on (countries.country_code)
        countries.country_code,
        round(lsci.lsci::numeric, 2) as lsci,
        regexp_replace(lsci.quarter, '-?Q0?', '-Q') as lsci_quarter,
        lsci.is_synthetic::boolean as is_synthetic
    from {{ source('ocean', 'lsci') }} as lsci
    inner join countries
        on lpad(lsci.economy, 3, '0') in (countries.numeric_code, countries.alpha_3)
    where lsci.lsci is not null and length(lsci.economy) <= 3
    order by countries.country_code asc, lsci_quarter desc, lsci._file desc, lsci.lsci asc
),

logistics as (
    select distinct on (alpha_3)
        alpha_3,
        round(lpi::numeric, 2) as lpi,
        year::integer as lpi_year,
        is_synthetic::boolean as is_synthetic
    from {{ source('ocean', 'lpi') }}
    where lpi is not null
    order by alpha_3 asc, lpi_year desc, _file desc, lpi asc
)

select
    countries.country_code,
    countries.country_name,
    countries.comtrade_code::integer as comtrade_code,
    connectivity.lsci,
    connectivity.lsci_quarter,
    logistics.lpi,
    logistics.lpi_year,
    coalesce(connectivity.is_synthetic or logistics.is_synthetic, false) as has_synthetic_priors
from countries
left join connectivity on countries.country_code = connectivity.country_code
left join logistics on countries.alpha_3 = logistics.alpha_3
