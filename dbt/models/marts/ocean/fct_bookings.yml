models:
  - name: fct_bookings
    description: One row per booking, with what its containers' events tell of it.
    config:
      meta:
        key: [booking_id]
        indexed: [lane_key, scac]
    data_tests:
      - unique_key:
          arguments: {columns: [booking_id]}
      - reconciles:
          name: fct_bookings_reconciles_with_bronze
          arguments:
            to: source('ocean', 'bookings')
            totals:
              count(distinct booking_id): count(distinct booking_id)
    columns:
      - name: booking_id
        description: "{{ doc('ocean_booking_id') }}"
      - name: scac
        description: "{{ doc('ocean_scac') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_carriers'), field: scac}
      - name: origin_unlocode
        description: "{{ doc('ocean_origin_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: dest_unlocode
        description: "{{ doc('ocean_dest_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: lane_key
        description: "{{ doc('ocean_lane_key') }}"
      - name: vessel_key
        description: "{{ doc('ocean_vessel_key') }}"
      - name: imo
        description: "{{ doc('ocean_imo') }}"
      - name: voyage
        description: "{{ doc('ocean_voyage') }}"
      - name: teu
        description: "{{ doc('ocean_teu') }}"
      - name: containers
        description: How many containers have events.
      - name: status
        description: "{{ doc('ocean_status') }}"
      - name: is_cancelled
        description: Whether the status says so. Leave these out of volumes.
      - name: booked_at
        description: "{{ doc('ocean_booked_at') }}"
      - name: etd
        description: "{{ doc('ocean_etd') }}"
      - name: eta
        description: "{{ doc('ocean_eta') }}"
      - name: loaded_at
        description: When the first container was loaded at the origin, in UTC.
      - name: discharged_at
        description: >
          When the last container was discharged at the destination, in UTC. NULL until all are.
      - name: delay_hours
        description: Discharge less the planned arrival, so late is positive.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
