{#
    The incremental strategy `sync`. The model selects all of its rows, and only the keys whose rows
    differ are rewritten. Unlike a watermark, it catches late rows, changes and deletions.
#}
{% macro get_incremental_sync_sql(arguments) %}
    {%- set table, fresh = arguments.target_relation, arguments.temp_relation -%}
    {%- set key = arguments.unique_key -%}
    {%- set names = arguments.dest_columns | map(attribute='quoted') | list -%}
    {%- set columns = names | join(', ') -%}

    create temp table _changed on commit drop as
    select {{ key }}
    from {{ table }} as kept
    full join {{ fresh }} as fresh using ({{ key }})
    group by {{ key }}
    having count(*) > 1 or bool_or(
        row(kept.{{ names | join(', kept.') }}) is distinct from row(fresh.{{ names | join(', fresh.') }})
    );

    delete from {{ table }}
    where {{ key }} is null or {{ key }} in (select {{ key }} from _changed);

    insert into {{ table }} ({{ columns }})
    select {{ columns }} from {{ fresh }}
    where {{ key }} is null or {{ key }} in (select {{ key }} from _changed);
{% endmacro %}
