models:
  - name: dim_carriers
    description: >
      One row per version of a carrier (SCD type 2). A carrier in the business files that no list
      has is named by its code.
    config:
      meta:
        key: [carrier_key]
        indexed: [scac]
    data_tests:
      - unique_key:
          arguments: {columns: [carrier_key]}
    columns:
      - name: carrier_key
        description: The SCAC and the start of the version.
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: carrier_name
        description: "{{ doc('ocean_carrier_name') }}"
      - name: smdg_code
        description: "{{ doc('ocean_smdg_code') }}"
      - name: effective_from
        description: "{{ doc('ocean_effective_from') }}"
      - name: effective_to
        description: "{{ doc('ocean_effective_to') }}"
      - name: is_current
        description: "{{ doc('ocean_is_current') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
