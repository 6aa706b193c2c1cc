models:
  - name: stg_ocean__fleet
    description: >
      One row per period in which a carrier runs a ship. Where files repeat a ship and start, the
      last by name counts.
    data_tests:
      - holds:
          name: ocean_fleet_names_a_ship_and_runs_forward
          arguments:
            conditions:
              - scac is not null
              - coalesce(imo, mmsi) is not null
              - valid_to >= valid_from
    columns:
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: reported_imo
        description: "{{ doc('ocean_reported_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: valid_from
        description: "{{ doc('ocean_valid_from') }}"
      - name: valid_to
        description: "{{ doc('ocean_valid_to') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
