models:
  - name: stg_ocean__bookings
    description: One row per booking. Where files repeat a booking, the last by name counts.
    data_tests:
      - holds:
          name: ocean_bookings_have_a_lane_and_a_volume
          arguments:
            conditions:
              - num_nulls(origin_unlocode, dest_unlocode, teu) = 0
              - teu >= 0
    columns:
      - name: booking_id
        description: "{{ doc('ocean_booking_id') }}"
      - name: scac
        description: "{{ doc('ocean_scac') }}"
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
      - name: teu
        description: "{{ doc('ocean_teu') }}"
      - name: booked_at
        description: "{{ doc('ocean_booked_at') }}"
      - name: etd
        description: "{{ doc('ocean_etd') }}"
      - name: eta
        description: "{{ doc('ocean_eta') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: voyage
        description: "{{ doc('ocean_voyage') }}"
      - name: status
        description: "{{ doc('ocean_status') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
