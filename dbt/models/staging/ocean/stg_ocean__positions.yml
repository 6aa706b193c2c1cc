models:
  - name: stg_ocean__positions
    description: >
      One row per loaded AIS position, duplicates included. The values that AIS uses for "unknown"
      are NULL.
    columns:
      - name: _load_id
        description: The load that brought the row.
      - name: _file
        description: The raw file that the row came from.
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: position_ts
        description: The time of the position, in UTC.
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: speed_knots
        description: Speed over ground.
      - name: course_degrees
        description: Course over ground.
      - name: heading_degrees
        description: Where the bow points.
      - name: status_code
        description: The navigational status that the crew has set, such as 1 at anchor or 5 moored.
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: reported_imo
        description: "{{ doc('ocean_reported_imo') }}"
      - name: vessel_name
        description: "{{ doc('ocean_vessel_name') }}"
      - name: call_sign
        description: "{{ doc('ocean_call_sign') }}"
      - name: vessel_type
        description: "{{ doc('ocean_vessel_type') }}"
      - name: length_m
        description: "{{ doc('ocean_length_m') }}"
      - name: width_m
        description: "{{ doc('ocean_width_m') }}"
      - name: draft_m
        description: The ship's draught, in metres.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
