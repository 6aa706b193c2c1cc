{# `us lax` becomes `USLAX`. #}
{% macro plain_code(code) -%}
    nullif(regexp_replace(upper({{ code }}), '[^A-Z0-9]', '', 'g'), '')
{%- endmacro %}


{# The UN/LOCODE that keys a port: a gateway's, if the code is one of its aliases. #}
{% macro port_key(code) -%}
    coalesce(
        (
            select jsonb_object_agg(aliases.alias, aliases.unlocode)
            from {{ ref('stg_ocean__port_aliases') }} as aliases
        ) ->> {{ plain_code(code) }},
        {{ plain_code(code) }}
    )
{%- endmacro %}


{# The number of `IMO9074729` or `9074729`, if its check digit holds and it is no placeholder. #}
{% macro valid_imo(text) -%}
    (
        select digits::integer
        from substring({{ text }} from '(?i)^\s*(?:IMO)?\s*([0-9]{7})(?:\.0)?\s*$') as digits
        where digits not in ('0000000', '1234567')
            and ({% for place in range(1, 7) -%}
                {{ 8 - place }} * substr(digits, {{ place }}, 1)::integer {{- ' + ' if not loop.last }}
            {%- endfor %}) % 10 = right(digits, 1)::integer
    )
{%- endmacro %}


{# An invented ship's key has a prefix, so that no join can take it for a real one. #}
{% macro vessel_key(imo, mmsi, is_synthetic) -%}
    case when {{ is_synthetic }} then 'SYN-' else '' end
    || coalesce('IMO' || {{ imo }}, 'MMSI' || {{ mmsi }})
{%- endmacro %}
