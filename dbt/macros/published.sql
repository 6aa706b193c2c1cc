{# Another source's table as readers see it. A model may not ref() across sources. #}
{% macro published(table_name) -%}
    {{ adapter.quote('marts') }}.{{ adapter.quote(table_name) }}
{%- endmacro %}
