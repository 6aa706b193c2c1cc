models:
  - name: stg_ocean__locations
    description: One row per entry with a code in any list of ports and places.
    columns:
      - name: list_name
        description: "{{ doc('ocean_list_name') }}"
      - name: code
        description: The UN/LOCODE as the list gives it.
      - name: port_name
        description: "{{ doc('ocean_port_name') }}"
      - name: is_seaport
        description: Whether the list calls it a port.
      - name: latitude
        description: "{{ doc('ocean_latitude') }}"
      - name: longitude
        description: "{{ doc('ocean_longitude') }}"
