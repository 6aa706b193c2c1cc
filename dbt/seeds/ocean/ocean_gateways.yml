seeds:
  - name: ocean_gateways
    description: One row per main port. Its aliases, and the terminals that name it, roll up to it.
    config:
      column_types:
        unlocode: text
        port_name: text
        region: text
        latitude: double precision
        longitude: double precision
        aliases: text
    columns:
      - name: unlocode
        description: The code that the warehouse knows the port by.
        data_tests: [unique, not_null]
      - name: port_name
        description: "{{ doc('ocean_port_name') }}"
      - name: region
        description: "{{ doc('ocean_region') }}"
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
      - name: aliases
        description: Other codes for the port or its terminals, separated by spaces.
