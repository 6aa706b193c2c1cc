{# Replaces dbt's macro, whose `cascade` would also drop a view that someone made during the run. #}
{% macro postgres__drop_relation(relation) %}
    {% call statement('drop_relation', auto_begin=false) %}
        {{ ops_call('drop_for_dbt', (relation.type | string).replace('_', ' '), relation.render()) }}
    {% endcall %}
{% endmacro %}
