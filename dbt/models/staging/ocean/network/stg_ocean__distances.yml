models:
  - name: stg_ocean__distances
    description: "{{ doc('network_distances') }}"
    data_tests:
      - unique_key:
          arguments: {columns: [origin_unlocode, dest_unlocode]}
    columns:
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: distance_nm
        description: "{{ doc('network_distance_nm') }}"
      - name: passages
        description: "{{ doc('network_pair_passages') }}"
      - name: cut_off_by
        description: "{{ doc('network_cut_off_by') }}"
