{# Facts about this dbt invocation, and how the gate's macros talk to Postgres. #}

{# `compile` and `docs generate` render the hooks too, and must change nothing. #}
{% macro gate_applies() %}
    {{ return(execute and flags.WHICH in ('build', 'run', 'test', 'seed', 'snapshot', 'clone')) }}
{% endmacro %}


{% macro is_hand_typed() %}
    {{ return(not env_var('HALLMARK_RUN_STAMP', '')) }}
{% endmacro %}


{% macro is_partial_build() %}
    {% set given = invocation_args_dict %}
    {{ return(true if given.get('empty') or given.get('sample') or given.get('event_time_start') else false) }}
{% endmacro %}


{% macro run_token() %}
    {{ return(env_var('HALLMARK_RUN_TOKEN', invocation_id)) }}
{% endmacro %}


{% macro ops_call(routine) %}
    {% set literals = [] %}
    {% for argument in varargs %}
        {% do literals.append(sql_literal(argument)) %}
    {% endfor %}
    {{ return('select * from ops.' ~ routine ~ '(' ~ literals | join(', ') ~ ')') }}
{% endmacro %}


{% macro run_committed(sql) %}
    {% call statement('gate', fetch_result=true, auto_begin=true) %}{{ sql }}{% endcall %}
    {% do adapter.commit() %}
    {{ return(load_result('gate').table) }}
{% endmacro %}


{% macro refuse(message) %}
    {% do exceptions.raise_compiler_error('Hallmark: ' ~ message) %}
{% endmacro %}
