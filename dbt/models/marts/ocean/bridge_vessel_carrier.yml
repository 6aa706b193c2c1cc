models:
  - name: bridge_vessel_carrier
    description: >
      One row per period in which a carrier runs a ship. A ship's periods never overlap. A listed
      ship that AIS has not heard is not in dim_vessels.
    config:
      meta:
        key: [vessel_key, effective_from]
        indexed: [scac]
    data_tests:
      - unique_key:
          arguments: {columns: [vessel_key, effective_from]}
    columns:
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: scac
        description: "{{ doc('ocean_scac') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_carriers'), field: scac}
      - name: effective_from
        description: "{{ doc('ocean_effective_from') }}"
      - name: effective_to
        description: "{{ doc('ocean_effective_to') }}"
      - name: is_current
        description: "{{ doc('ocean_is_current') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
