models:
  - name: stg_ocean__port_aliases
    description: One row per other code of a gateway.
    columns:
      - name: alias
        description: A code that stands for the gateway.
        data_tests: [unique]
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
