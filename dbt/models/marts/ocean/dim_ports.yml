models:
  - name: dim_ports
    description: One row per port in any list, and per place that the business files name.
    config:
      meta:
        key: [unlocode]
    data_tests:
      - unique_key:
          arguments: {columns: [unlocode]}
    columns:
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
      - name: port_name
        description: "{{ doc('ocean_port_name') }}"
      - name: country_code
        description: "{{ doc('ocean_country_code') }}"
      - name: country_name
        description: "{{ doc('ocean_country_name') }}"
      - name: region
        description: "{{ doc('ocean_region') }}"
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: is_gateway
        description: Whether it is in the seed of gateways.
      - name: lsci
        description: "{{ doc('ocean_lsci') }}"
      - name: lsci_quarter
        description: "{{ doc('ocean_lsci_quarter') }}"
      - name: lpi
        description: "{{ doc('ocean_lpi') }}"
      - name: lpi_year
        description: "{{ doc('ocean_lpi_year') }}"
      - name: has_synthetic_priors
        description: "{{ doc('ocean_has_synthetic_priors') }}"
