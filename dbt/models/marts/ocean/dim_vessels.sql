{% set attributes = {
    'vessel_name': 'text', 'call_sign': 'text',
    'vessel_type': 'integer', 'length_m': 'numeric', 'width_m': 'numeric'
} %}

-- Overlapping files repeat a day's report, and only its first moment counts.
with reports as (
    select
        vessel_key,
        imo,
        mmsi,
        is_synthetic,
        {{ attributes | join(', ') }},
        min(first_ts) as first_ts,
        {{ sortable('row_number() over in_time') }} as sequence
    from {{ ref('int_ocean__ship_days') }}
    group by day, vessel_key, imo, mmsi, is_synthetic, {{ attributes | join(', ') }}
    window in_time as (order by min(first_ts), mmsi, {{ attributes | join(', ') }})
),

-- A detail that a report leaves out has not changed.
filled as (
    select
        vessel_key,
        imo,
        mmsi,
        is_synthetic,
        {% for name in attributes %}
            {{ last_known(name ~ '::text', 'ship') }} as {{ name }},
        {% endfor %}
        first_ts,
        sequence
    from reports
    window ship as (partition by vessel_key order by sequence)
),

compared as (
    select
        *,
        mmsi <> lag(mmsi) over ship
        {% for name in attributes %}
            or {{ name }} <> lag({{ name }}) over ship
        {% endfor %}
            as is_changed
    from filled
    window ship as (partition by vessel_key order by sequence)
),

numbered as (
    select
        *,
        count(*) filter (where is_changed) over (partition by vessel_key order by sequence)
            as version
    from compared
),

versions as (
    select
        vessel_key,
        min(imo) as imo,
        min(mmsi) as mmsi,
        {% for name, type in attributes.items() %}
            min({{ name }})::{{ type }} as {{ name }},
        {% endfor %}
        min(first_ts) as effective_from,
        lead(min(first_ts)) over (partition by vessel_key order by version) as effective_to,
        bool_or(is_synthetic) as is_synthetic
    from numbered
    group by vessel_key, version
)

select
    vessel_key || to_char(effective_from, '-YYYYMMDD"T"HH24MISS.US') as vessel_version_key,
    vessel_key,
    imo,
    mmsi,
    {{ attributes | join(', ') }},
    effective_from,
    effective_to,
    effective_to is null as is_current,
    is_synthetic
from versions
where effective_to is distinct from effective_from
