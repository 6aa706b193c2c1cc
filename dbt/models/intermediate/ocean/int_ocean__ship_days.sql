{{ config(materialized='table') }}

with reports as (
    select * from {{ ref('int_ocean__ais_reports') }}
),

days as (
    select
        day,
        md5(string_agg(load_id || file, '/' order by load_id, file))::uuid as inputs
    from (select distinct
        day,
        load_id,
        file
    from reports) as day_files
    group by day
),

numbers as materialized (
    select
        reported_imo,
        {{ valid_imo('reported_imo') }} as imo
    from (select distinct reported_imo from reports) as reported
),

cleaned as (
    select
        reports.*,
        numbers.imo,
        nullif(upper(trim(reports.vessel_name, ' @')), '') as name
    from reports
    left join numbers on reports.reported_imo = numbers.reported_imo
),

-- A row with no IMO takes the only one that its MMSI sent that day, unless the names disagree.
-- This looks at no other day, so a day's tracks never change when more days are loaded.
tracked as (
    select
        *,
        coalesce(
            imo,
            case
                when min(imo) over namesakes = max(imo) over namesakes then min(imo) over namesakes
            end,
            case
                when
                    min(imo) over sender = max(imo) over sender
                    and (name is null or count(name) filter (where imo > 0) over sender = 0)
                    then min(imo) over sender
            end,
            0
        ) as day_imo
    from cleaned
    window
        namesakes as (partition by mmsi, day, is_synthetic, name),
        sender as (partition by mmsi, day, is_synthetic)
),

tracks as (
    select
        day,
        mmsi,
        is_synthetic,
        day_imo,
        (array_agg(name order by first_ts, name) filter (where name is not null))[1] as name,
        min(nullif(upper(trim(call_sign, ' @')), '')) as call_sign,
        min(length_m)::text as length_m,
        {{ sortable('row_number() over (order by min(first_ts), day_imo)') }} as sequence
    from tracked
    group by day, mmsi, is_synthetic, day_imo
),

named as (
    select
        day,
        mmsi,
        is_synthetic,
        day_imo,
        sequence,
        coalesce(name, case when day_imo = 0 then {{ last_known('name', 'sender') }} end) as name,
        {{ last_known('call_sign', 'sender') }} as call_sign,
        {{ last_known('length_m', 'sender') }} as length_m
    from tracks
    window sender as (partition by mmsi, is_synthetic order by sequence)
),

-- A day with no IMO takes the one that its MMSI sent under the same name, before or else after.
identified as (
    select
        *,
        coalesce(
            ({{ last_known('nullif(day_imo, 0)::text', 'namesakes') }})::integer,
            substr(min(sequence || nullif(day_imo, 0)) over (
                namesakes rows between unbounded preceding and unbounded following
            ), 13)::integer
        ) as imo
    from named
    window namesakes as (partition by mmsi, is_synthetic, name order by sequence)
),

-- With no IMO, a new name alone is a renaming. With a new call sign or length it is another ship.
handed_over as (
    select
        *,
        case
            when
                name <> lag(name) over holders
                and (
                    call_sign <> lag(call_sign) over holders
                    or length_m <> lag(length_m) over holders
                )
                then day
        end as handover_day
    from identified
    window holders as (partition by mmsi, is_synthetic, imo order by sequence)
),

ships as materialized (
    select
        day,
        mmsi,
        is_synthetic,
        day_imo,
        imo,
        {{ vessel_key(
            'imo', "concat_ws('-', mmsi, to_char(max(handover_day) over holders, 'YYYYMMDD'))",
            'is_synthetic'
        ) }} as vessel_key
    from handed_over
    window holders as (partition by mmsi, is_synthetic, imo order by sequence)
)

select
    tracked.day,
    days.inputs,
    tracked.mmsi,
    tracked.is_synthetic,
    tracked.day_imo,
    tracked.reported_imo,
    tracked.vessel_name as reported_name,
    ships.vessel_key,
    ships.imo,
    tracked.name as vessel_name,
    nullif(upper(trim(tracked.call_sign, ' @')), '') as call_sign,
    tracked.vessel_type,
    tracked.length_m,
    tracked.width_m,
    tracked.first_ts,
    tracked.last_ts
from tracked
inner join days on tracked.day = days.day
inner join ships
    on
        tracked.day = ships.day
        and tracked.mmsi = ships.mmsi
        and tracked.is_synthetic = ships.is_synthetic
        and tracked.day_imo = ships.day_imo
