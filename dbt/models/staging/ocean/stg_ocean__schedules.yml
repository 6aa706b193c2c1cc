models:
  - name: stg_ocean__schedules
    description: One row per scheduled leg. Where files repeat a sailing, the last by name counts.
    data_tests:
      - holds:
          name: ocean_schedules_have_codes
          arguments:
            conditions:
              - num_nulls(scac, origin_unlocode, dest_unlocode) = 0
      - holds:
          name: ocean_schedules_name_a_ship_and_run_forward
          config: {severity: warn}
          arguments:
            conditions:
              - coalesce(imo, mmsi) is not null
              - eta > etd
    columns:
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: service
        description: "{{ doc('ocean_service') }}"
      - name: voyage
        description: "{{ doc('ocean_voyage') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: reported_imo
        description: "{{ doc('ocean_reported_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: etd
        description: "{{ doc('ocean_etd') }}"
      - name: eta
        description: "{{ doc('ocean_eta') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
