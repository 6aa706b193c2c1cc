{# Replaces dbt's macro, whose `cascade` would also drop a view that someone made during the run. #}
{% macro postgres__drop_relation(relation) %}
    {% call statement('drop_relation', auto_begin=false) %}
        select ops.check_dependents(to_regclass({{ sql_literal(relation.render()) }}));
        {{ get_drop_sql(relation) }}
    {% endcall %}
{% endmacro %}
