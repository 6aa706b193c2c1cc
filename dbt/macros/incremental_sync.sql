{#
    The incremental strategy `sync`. The model selects all of its rows, and only the keys whose rows
    differ are rewritten. Unlike a watermark, it catches late rows, changes and deletions.
#}
{% macro get_incremental_sync_sql(arguments) %}
    {%- set table, fresh = arguments.target_relation, arguments.temp_relation -%}
    {%- set key = arguments.unique_key -%}
    {%- set columns = get_quoted_csv(arguments.dest_columns | map(attribute='name')) -%}

    create temp table _changed on commit drop as
    select distinct {{ key }}
    from (
        select {{ columns }}, 1 as _copies from {{ fresh }}
        union all
        select {{ columns }}, -1 as _copies from {{ table }}
    ) as both_sides
    group by {{ columns }}
    having sum(_copies) <> 0;

    delete from {{ table }}
    where {{ key }} is null or {{ key }} in (select {{ key }} from _changed);

    insert into {{ table }} ({{ columns }})
    select {{ columns }} from {{ fresh }}
    where {{ key }} is null or {{ key }} in (select {{ key }} from _changed);
{% endmacro %}
