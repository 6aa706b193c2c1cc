models:
  - name: stg_ocean__carriers
    description: One row per carrier and dated list.
    columns:
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: carrier_name
        description: "{{ doc('ocean_carrier_name') }}"
      - name: smdg_code
        description: "{{ doc('ocean_smdg_code') }}"
      - name: listed_on
        description: The row's own date, else the one in its file's name, else 1970-01-01.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
