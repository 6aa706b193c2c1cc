{#
    A filter for the bronze rows of the files that a query lists as (load_id, file). They are
    written out as literals, because only then does the planner trust the index on `_load_id`.
#}
{% macro from_files(query) %}
    {%- set files = run_query(query) if execute else [] -%}
    {%- set load_ids, names = [], [] -%}
    {%- for load_id, name in files -%}
        {%- set _ = load_ids.append(load_id | int), names.append(sql_literal(name)) -%}
    {%- endfor -%}
    {%- if names -%}
        _load_id in ({{ load_ids | unique | join(', ') }}) and _file in ({{ names | unique | join(', ') }})
    {%- else -%}
        false
    {%- endif -%}
{% endmacro %}


{# The AIS files whose rows are in bronze now. #}
{% macro loaded_ais_files() -%}
    select load_id, file, rows_loaded from ops.bronze_files
    where bronze_table = 'ocean_positions' and rows_loaded > 0
{%- endmacro %}


{# An incremental model's pre-hook: deletes the rows made from input that has since changed. #}
{% macro keep_current(columns, current) %}
    {% if is_incremental() %}
        delete from {{ this }} as built
        where not exists (
            select from {{ current }} as input
            where {% for column in columns %}input.{{ column }} = built.{{ column }}{{ ' and ' if not loop.last }}{% endfor %}
        )
    {% endif %}
{% endmacro %}


{# One row for each key of a business table: where exports repeat a key, the last file's by name. #}
{% macro latest_export(table_name, key) -%}
    select * from (
        select *, rank() over (partition by {{ key }} order by _file collate "C" desc) as _export
        from {{ source('ocean', table_name) }}
    ) as exports
    where _export = 1
{%- endmacro %}
