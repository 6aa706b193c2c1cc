models:
  - name: stg_ocean__countries
    description: One row per country, with its latest priors.
    columns:
      - name: country_code
        description: "{{ doc('ocean_country_code') }}"
      - name: country_name
        description: "{{ doc('ocean_country_name') }}"
      - name: comtrade_code
        description: "{{ doc('ocean_comtrade_code') }}"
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
