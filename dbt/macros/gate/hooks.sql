{#
    dbt's side of the gate: these hooks tell Postgres what exists, what was built and what passed.
    The routines in the schema `ops` decide what is published.
#}

{# on-run-start. `hallmark run` has taken the lease and registered the plan already. #}
{% macro open_gate() %}
    {% if gate_applies() and is_hand_typed() %}
        {% set plans = source_plans() %}
        {% set owner = env_var('HALLMARK_RUN_OWNER', '') %}
        {% set statements = [] %}
        {% for source_name, nodes in plans | dictsort
            if nodes | selectattr('node_id', 'in', selected_resources) | list %}
            {# A bare dbt shows no sign of life between two queries, so it may be quiet for a while. #}
            {% do statements.append(ops_call(
                'take_lease', source_name, run_token(), owner or 'a hand-typed `dbt ' ~ flags.WHICH ~ '`',
                0 if owner else 5
            )) %}
            {% do statements.append(plan_statement(source_name, nodes, invocation_id)) %}
        {% endfor %}
        {% if statements %}
            {% do run_committed(statements | join(';')) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# The operation with which `hallmark run` registers a source's plan. #}
{% macro register_source(source_name) %}
    {% set nodes = source_plans()[source_name] %}
    {% do run_committed(plan_statement(source_name, nodes, env_var('HALLMARK_RUN_STAMP'))) %}
{% endmacro %}


{# Each model's post-hook. #}
{% macro record_build() %}
    {% if execute %}
        {% if model.config.materialized == 'table' %}
            {# It has no dead rows, and autovacuum's lock would hold up the next build. #}
            alter table {{ this }} set (autovacuum_enabled = off);
        {% endif %}
        {{ ops_call('record_build', model.unique_id, run_token(), is_partial_build()) }}
    {% endif %}
{% endmacro %}


{# on-run-end. #}
{% macro close_gate(results) %}
    {% if gate_applies() %}
        {% set tests = [] %}
        {% for result in results if result.node.resource_type == 'test' %}
            {% do tests.append({
                'node_id': result.node.unique_id,
                'status': result.status | string,
                'failures': result.failures,
                'message': result.message,
                'query': result.node.compiled_code if result.failures else none,
            }) %}
        {% endfor %}

        {% set refusals = [] %}
        {% set owned = 'select source from ops.leases where token = ' ~ sql_literal(run_token()) %}
        {% for (source_name,) in run_committed(owned ~ ' order by 1') %}
            {% do run_committed(ops_call('record_tests', source_name, run_token(), tojson(tests))) %}
            {% if is_hand_typed() %}
                {% for finding in run_committed(ops_call('test_findings', source_name)) %}
                    {% do log(finding.description, info=true) %}
                {% endfor %}
                {% set is_build = flags.WHICH == 'build' and not is_partial_build() %}
                {% set ending = run_committed(ops_call('finish_by_hand', source_name, run_token(), is_build))[0] %}
                {% do refusals.append(ending.message) if ending.is_refused else log(ending.message, info=true) %}
            {% endif %}
        {% endfor %}
        {% if refusals %}
            {% do refuse(refusals | join(' ')) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Replaces dbt's macro: an incremental table also starts afresh once the models have changed. #}
{% macro should_full_refresh() %}
    {% set chosen = config.get('full_refresh') %}
    {% if chosen is not none %}
        {{ return(chosen) }}
    {% elif flags.FULL_REFRESH or not execute or config.get('materialized') != 'incremental' %}
        {{ return(flags.FULL_REFRESH) }}
    {% endif %}
    {{ return(not run_query(ops_call('can_add_to', model.unique_id))[0][0]) }}
{% endmacro %}
