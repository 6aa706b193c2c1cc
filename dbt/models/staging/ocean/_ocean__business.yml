sources:
  - name: ocean
    schema: bronze
    tables:
      - name: schedules
        identifier: ocean_schedules
        description: One row per scheduled leg of a ship.
        config:
          meta:
            files: [business/schedules*.csv, business/schedules*.jsonl, business/schedules*.ndjson]
            key: [scac, origin_unlocode, dest_unlocode, etd, eta]
            optional: true
        columns:
          - name: scac
            data_type: text
            description: "{{ doc('ocean_scac') }}"
          - name: service
            data_type: text
            description: "{{ doc('ocean_service') }}"
            config: {meta: {optional: true}}
          - name: voyage
            data_type: text
            description: "{{ doc('ocean_voyage') }}"
            config: {meta: {optional: true}}
          - name: imo
            data_type: text
            description: The IMO field as it was written.
            config: {meta: {optional: true}}
          - name: mmsi
            data_type: bigint
            description: "{{ doc('ocean_mmsi') }}"
            config: {meta: {optional: true}}
          - name: origin_unlocode
            data_type: text
            description: "{{ doc('ocean_origin_unlocode') }}"
            config: {meta: {aliases: [origin, pol]}}
          - name: dest_unlocode
            data_type: text
            description: "{{ doc('ocean_dest_unlocode') }}"
            config: {meta: {aliases: [destination_unlocode, destination, pod]}}
          - name: etd
            data_type: timestamp
            description: "{{ doc('ocean_etd') }}"
          - name: eta
            data_type: timestamp
            description: "{{ doc('ocean_eta') }}"
          - name: is_synthetic
            data_type: boolean
            description: "{{ doc('ocean_is_synthetic') }}"
            config: {meta: {optional: true}}

      - name: fleet
        identifier: ocean_fleet
        description: One row per period in which a carrier runs a ship.
        config:
          meta:
            files: [business/fleet*.csv, business/fleet*.jsonl, business/fleet*.ndjson]
            key: [scac]
            optional: true
        columns:
          - name: imo
            data_type: text
            description: The IMO field as it was written.
            config: {meta: {optional: true}}
          - name: mmsi
            data_type: bigint
            description: "{{ doc('ocean_mmsi') }}"
            config: {meta: {optional: true}}
          - name: scac
            data_type: text
            description: "{{ doc('ocean_scac') }}"
          - name: valid_from
            data_type: date
            description: "{{ doc('ocean_valid_from') }}"
            config: {meta: {optional: true, aliases: [effective_from]}}
          - name: valid_to
            data_type: date
            description: "{{ doc('ocean_valid_to') }}"
            config: {meta: {optional: true, aliases: [effective_to]}}
          - name: is_synthetic
            data_type: boolean
            description: "{{ doc('ocean_is_synthetic') }}"
            config: {meta: {optional: true}}

      - name: bookings
        identifier: ocean_bookings
        description: One row per booking.
        config:
          meta:
            files: [business/bookings*.csv, business/bookings*.jsonl, business/bookings*.ndjson]
            key: [booking_id]
            optional: true
        columns:
          - name: booking_id
            data_type: text
            description: "{{ doc('ocean_booking_id') }}"
          - name: scac
            data_type: text
            description: "{{ doc('ocean_scac') }}"
          - name: origin_unlocode
            data_type: text
            description: "{{ doc('ocean_origin_unlocode') }}"
            config: {meta: {aliases: [origin, pol]}}
          - name: dest_unlocode
            data_type: text
            description: "{{ doc('ocean_dest_unlocode') }}"
            config: {meta: {aliases: [destination_unlocode, destination, pod]}}
          - name: teu
            data_type: "numeric(10,2)"
            description: "{{ doc('ocean_teu') }}"
          - name: booked_at
            data_type: timestamp
            description: "{{ doc('ocean_booked_at') }}"
            config: {meta: {optional: true}}
          - name: etd
            data_type: timestamp
            description: "{{ doc('ocean_etd') }}"
            config: {meta: {optional: true}}
          - name: eta
            data_type: timestamp
            description: "{{ doc('ocean_eta') }}"
            config: {meta: {optional: true}}
          - name: imo
            data_type: text
            description: The IMO field as it was written.
            config: {meta: {optional: true}}
          - name: voyage
            data_type: text
            description: "{{ doc('ocean_voyage') }}"
            config: {meta: {optional: true}}
          - name: status
            data_type: text
            description: "{{ doc('ocean_status') }}"
            config: {meta: {optional: true}}
          - name: is_synthetic
            data_type: boolean
            description: "{{ doc('ocean_is_synthetic') }}"
            config: {meta: {optional: true}}

      - name: container_events
        identifier: ocean_container_events
        description: One row per thing that happened to a container.
        config:
          meta:
            files: [business/container_events*.csv, business/container_events*.jsonl, business/container_events*.ndjson]
            key: [container_id, booking_id, event_type, event_ts]
            optional: true
        columns:
          - name: container_id
            data_type: text
            description: "{{ doc('ocean_container_id') }}"
          - name: booking_id
            data_type: text
            description: "{{ doc('ocean_booking_id') }}"
          - name: event_type
            data_type: text
            description: "{{ doc('ocean_event_type') }}"
          - name: event_ts
            data_type: timestamp
            description: "{{ doc('ocean_event_ts') }}"
          - name: unlocode
            data_type: text
            description: "{{ doc('ocean_unlocode') }}"
          - name: is_synthetic
            data_type: boolean
            description: "{{ doc('ocean_is_synthetic') }}"
            config: {meta: {optional: true}}
