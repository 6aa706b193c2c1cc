models:
  - name: stg_ocean__trade
    description: One row per exporting and importing country, for the latest year.
    columns:
      - name: exporter_code
        description: The exporter's number in UN Comtrade.
      - name: importer_code
        description: The importer's number in UN Comtrade.
      - name: trade_year
        description: "{{ doc('ocean_trade_year') }}"
      - name: trade_value_usd
        description: "{{ doc('ocean_trade_value_usd') }}"
      - name: has_synthetic_priors
        description: "{{ doc('ocean_has_synthetic_priors') }}"
