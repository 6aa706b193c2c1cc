models:
  - name: int_ocean__schedules
    description: One row per scheduled leg, with the warehouse's keys.
    columns:
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: service
        description: "{{ doc('ocean_service') }}"
      - name: voyage
        description: "{{ doc('ocean_voyage') }}"
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: mmsi
        description: "{{ doc('ocean_mmsi') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: etd
        description: "{{ doc('ocean_etd') }}"
      - name: eta
        description: "{{ doc('ocean_eta') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
