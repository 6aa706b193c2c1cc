models:
  - name: stg_ocean__container_events
    description: One row per event of a container on a booking.
    columns:
      - name: container_id
        description: "{{ doc('ocean_container_id') }}"
      - name: booking_id
        description: "{{ doc('ocean_booking_id') }}"
      - name: event_type
        description: "{{ doc('ocean_event_type') }}"
      - name: event_ts
        description: "{{ doc('ocean_event_ts') }}"
      - name: unlocode
        description: "{{ doc('ocean_unlocode') }}"
      - name: is_synthetic
        description: "{{ doc('ocean_is_synthetic') }}"
