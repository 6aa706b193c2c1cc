models:
  - name: fct_container_events
    description: One row per event of a container on a booking.
    config:
      meta:
        key: [event_key]
        indexed: [booking_id, container_id]
    data_tests:
      - unique_key:
          arguments: {columns: [event_key]}
    columns:
      - name: event_key
        description: The booking, container, kind and time.
      - name: container_id
        description: "{{ doc('ocean_container_id') }}"
      - name: booking_id
        description: "{{ doc('ocean_booking_id') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('fct_bookings'), field: booking_id}
              config: {severity: warn}
      - name: event_type
        description: "{{ doc('ocean_event_type') }}"
      - name: event_ts
        description: "{{ doc('ocean_event_ts') }}"
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
        data_tests:
          - relationships:
              arguments: {to: ref('dim_ports'), field: unlocode}
      - name: hours_since_previous
        description: The time since the container's previous event on this booking.
      - name: is_latest
        description: Whether it is the container's last event on this booking.
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
