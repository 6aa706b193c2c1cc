{# Each source's tables, models and tests, as the gate needs to know them. #}
{% macro source_plans() %}
    {% set plans, owners, silver = {}, {}, [] %}

    {% for table in graph.sources.values() %}
        {% do owners.update({table.unique_id: table.source_name}) %}
        {% do silver.append(table.unique_id) %}
        {% do plans.setdefault(table.source_name, []).append({
            'node_id': table.unique_id, 'kind': 'source', 'name': table.identifier,
            'selector': '', 'is_silver': true, 'is_blocking': false, 'parents': [],
        }) %}
    {% endfor %}

    {% set nodes = graph.nodes.values() | rejectattr('resource_type', 'in', ['operation', 'analysis']) | list %}
    {% for node in nodes if node.resource_type != 'test' %}
        {% do owners.update({node.unique_id: folder_source(node, plans)}) %}
        {% do silver.append(node.unique_id) if node.resource_type == 'seed' or node.fqn[1] == 'staging' %}
    {% endfor %}

    {% for node in nodes %}
        {% set parents = node.depends_on.get('nodes', []) %}
        {% set sources = [owners[node.unique_id]] if node.unique_id in owners else [] %}
        {% for parent in parents if owners[parent] not in sources %}
            {% do sources.append(owners[parent]) %}
        {% endfor %}
        {% if node.schema | lower in ('marts', 'bronze', 'ops', 'health') %}
            {% do refuse(node.original_file_path ~ ' is aimed at the schema ' ~ node.schema
                ~ ', which dbt may not write to. Remove its `schema` setting: a model in'
                ~ ' models/marts/<source>/ reaches marts once its tests have passed.') %}
        {% elif not sources %}
            {% do refuse(node.original_file_path ~ ' tests no model or source. Use ref() or source() in it.') %}
        {% elif sources | length > 1 %}
            {% do refuse(node.original_file_path ~ ' joins the sources ' ~ sources | join(' and ')
                ~ ". Read another source's table with published('its_name'), not ref() or source().") %}
        {% endif %}

        {% set is_test = node.resource_type == 'test' %}
        {% set is_ephemeral = node.config.materialized == 'ephemeral' %}
        {% set is_mart = node.resource_type == 'model' and node.fqn[1] == 'marts' and not is_ephemeral %}
        {% do plans[sources[0]].append({
            'node_id': node.unique_id,
            'kind': 'test' if is_test else 'ephemeral' if is_ephemeral else 'model',
            'name': node.name,
            'selector': 'fqn:' ~ (node.fqn | join('.')).replace(' ', '?').replace(',', '?'),
            'is_silver': not (parents | reject('in', silver) | list) if is_test else node.unique_id in silver,
            'is_blocking': not is_test or node.config.severity | lower == 'error',
            'relation': none if is_test or is_ephemeral else '"' ~ node.schema ~ '"."' ~ node.alias ~ '"',
            'parents': parents,
            'mart': mart_spec(node, nodes) if is_mart else none,
        }) %}
    {% endfor %}
    {{ return(plans) }}
{% endmacro %}


{% macro folder_source(node, sources) %}
    {% set folders = node.fqn[1:-1] if node.package_name == project_name else [] %}
    {% if node.resource_type == 'model' and folders[:1] in (['staging'], ['intermediate'], ['marts']) %}
        {% set name = folders[1] %}
    {% elif node.resource_type == 'seed' %}
        {% set name = folders[0] %}
    {% endif %}
    {% if name not in sources %}
        {% do refuse(node.original_file_path ~ ' belongs to no source. Put models in'
            ~ ' models/<staging, intermediate or marts>/<source>/ and seeds in seeds/<source>/,'
            ~ ' where <source> is one of: ' ~ sources | sort | join(', ') ~ '.') %}
    {% endif %}
    {{ return(name) }}
{% endmacro %}


{# How a model is published: its primary key, indexes and comments. #}
{% macro mart_spec(node, nodes) %}
    {% set meta = node.config.meta %}
    {% set key = meta.get('key') or node.config.unique_key or tested_key(node, nodes) %}
    {% set descriptions, indexes = {}, [] %}
    {% for name, column in node.columns.items() %}
        {% do descriptions.update({name: column.description | trim}) %}
    {% endfor %}
    {% for index in meta.get('indexed', []) %}
        {% do indexes.append([index] if index is string else index) %}
    {% endfor %}
    {% set references = {} %}
    {% for test in nodes | selectattr('attached_node', 'eq', node.unique_id)
        if test.column_name and test.test_metadata.name == 'relationships' %}
        {% for parent in test.depends_on.nodes if parent != node.unique_id and parent.startswith('model.') %}
            {% do references.update({test.column_name: [graph.nodes[parent].alias, test.test_metadata.kwargs.field]}) %}
        {% endfor %}
    {% endfor %}
    {{ return({
        'name': node.alias,
        'key': [key] if key is string else key,
        'indexes': indexes,
        'description': node.description | trim,
        'descriptions': descriptions,
        'references': references,
    }) }}
{% endmacro %}


{# The first column that blocking tests hold to be unique and never null. #}
{% macro tested_key(node, nodes) %}
    {% set proofs = [] %}
    {% for test in nodes | selectattr('attached_node', 'eq', node.unique_id)
        if test.config.severity | lower == 'error' and not test.config.where and test.config.error_if == '!= 0' %}
        {% do proofs.append((test.column_name, test.test_metadata.name)) %}
    {% endfor %}
    {% for name in node.columns if (name, 'unique') in proofs and (name, 'not_null') in proofs %}
        {{ return([name]) }}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}


{% macro plan_statement(source_name, nodes, stamp) %}
    {% set warehouse_format = 1 %}
    {{ return(ops_call('check_format', warehouse_format) ~ ';'
        ~ ops_call('register_plan', source_name, run_token(), stamp, models_hash(nodes), tojson(nodes))) }}
{% endmacro %}


{# A hash of all that decides the source's rows, apart from its input. Tests and docs do not. #}
{% macro models_hash(nodes) %}
    {% set parts = [] %}
    {% for planned in nodes | sort(attribute='node_id') if planned.kind in ('model', 'ephemeral') %}
        {% set node = graph.nodes[planned.node_id] %}
        {% do parts.extend([planned.relation, node.checksum.checksum, node.raw_code, node.config.materialized]) %}
    {% endfor %}
    {% for name, macro in context[project_name] | dictsort
        if not name.startswith('test_') and 'gate' not in macro.macro.path %}
        {% do parts.append(macro.macro.macro_sql) %}
    {% endfor %}
    {% set code = parts | join('\n') %}
    {% for reader, name in modules.re.findall('\\b(env_var|var)\\(\\s*[\'"](\\w+)', code) %}
        {% do parts.append(env_var(name, '') if reader == 'env_var' else var(name, '')) %}
    {% endfor %}
    {{ return(local_md5(parts | join('\n'))) }}
{% endmacro %}
