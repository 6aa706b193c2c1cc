{# The thresholds that turn positions into port calls. Changing one rebuilds the source. #}
{% macro ocean_rule(name) %}
    {{- {
        'jump_m': 100,
        'fastest_knots': 50,
        'slot_minutes': 5,
        'still_knots': 0.5,
        'same_spot_m': 500,
        'moored_drift_m': 10,
        'noisy_drift_m': 25,
        'steady_drift_m': 100,
        'port_reach_km': 20,
        'anchorage_reach_km': 400,
        'nearby_km': 100,
        'shortest_berth_hours': 1.5,
        'shortest_wait_hours': 1,
        'unseen_hours': 4,
        'silence_hours': 12,
        'absence_hours': 72,
        'schedule_reach_days': 21,
        'on_time_hours': 24,
    }[name] -}}
{% endmacro %}
