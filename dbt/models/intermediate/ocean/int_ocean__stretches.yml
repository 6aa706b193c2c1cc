models:
  - name: int_ocean__stretches
    description: >
      One row per part of a ship's day that it spent at rest or under way. It is incremental by day,
      and shrinks a day's positions about a hundredfold, so later models can be rebuilt whole.
    columns:
      - name: day
        description: "{{ doc('ocean_day') }}"
      - name: inputs
        description: "{{ doc('ocean_inputs') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
      - name: day_imo
        description: "{{ doc('ocean_day_imo') }}"
      - name: first_ts
        description: "{{ doc('ocean_first_ts') }}"
      - name: last_ts
        description: "{{ doc('ocean_last_ts') }}"
      - name: is_resting
        description: Whether the ship kept still, at a berth or at anchor.
      - name: first_point
        description: The first position, on Mercator's chart.
      - name: last_point
        description: The last position, on Mercator's chart.
      - name: latitude
        description: The median latitude.
      - name: longitude
        description: The median longitude.
      - name: extent_m
        description: The diagonal of the box round the positions.
      - name: longest_gap_hours
        description: The longest time between two positions.
      - name: jitter_m
        description: The median move from one position to the next, at rest.
      - name: drift_m
        description: The median move in an hour, at rest.
      - name: yaw_degrees
        description: The upper quartile of the change of heading in an hour, at rest.
