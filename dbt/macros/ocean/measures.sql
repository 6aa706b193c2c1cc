{% macro hours_between(earlier, later) -%}
    round(extract(epoch from {{ later }} - {{ earlier }}) / 3600, 2)
{%- endmacro %}


{% macro km_between(latitude_1, longitude_1, latitude_2, longitude_2) -%}
    12742 * asin(least(1, sqrt(
        sind(({{ latitude_1 }} - {{ latitude_2 }}) / 2) ^ 2
        + cosd({{ latitude_1 }}) * cosd({{ latitude_2 }})
        * sind(({{ longitude_1 }} - {{ longitude_2 }}) / 2) ^ 2
    )))
{%- endmacro %}


{#
    A position on Mercator's chart, which is true to shape at any one spot. So a short distance is
    `(a <-> b) * chart_scale(latitude)`, with no trigonometry for each pair of positions.
#}
{% macro chart_point(latitude, longitude) -%}
    point(radians({{ longitude }}), atanh(sin(radians({{ latitude }}))))
{%- endmacro %}


{% macro chart_scale(latitude) -%}
    6371000 * cos(radians({{ latitude }}))
{%- endmacro %}


{# The longitudes and latitudes within some kilometres of a position, for a GiST index. #}
{% macro box_around(latitude, longitude, km) -%}
    box(
        {%- for sign in '-+' %}
        point(
            {{ longitude }} {{ sign }} {{ km }} / 111.0 / greatest(cosd({{ latitude }}), 0.01),
            {{ latitude }} {{ sign }} {{ km }} / 111.0
        ){{ ',' if loop.first }}
        {%- endfor %}
    )
{%- endmacro %}


{#
    A text column's latest value that is not null, up to each row of a window. Postgres has no
    `ignore nulls`, so each value is prefixed with its row's `sequence`, a `sortable` number.
#}
{% macro last_known(column, window) -%}
    substr(max(sequence || {{ column }} collate "C") over {{ window }}, 13) collate "default"
{%- endmacro %}


{% macro sortable(number) -%}
    lpad(({{ number }})::text, 12, '0')
{%- endmacro %}
