models:
  - name: mart_chokepoint_exposure
    description: >
      One row per chokepoint: the lanes and cargo whose shortest route passes it, and what its closure
      cuts off. A lane counts at each chokepoint that it passes, so shares do not add up to 100.
    config:
      meta:
        key: [chokepoint_key]
    data_tests:
      - unique_key:
          arguments: {columns: [chokepoint_key]}
      - reconciles:
          name: exposure_counts_the_lanes_of_the_bridge
          arguments:
            to: ref('bridge_lane_chokepoints')
            totals:
              sum(lanes): count(*)
    columns:
      - name: chokepoint_key
        description: "{{ doc('network_chokepoint_key') }}"
      - name: chokepoint_name
        description: "{{ doc('network_chokepoint_name') }}"
      - name: lanes
        description: The number of booked, scheduled and default lanes that pass it.
      - name: lane_share_pct
        description: Their share of all booked, scheduled and default lanes, from 0 to 100.
      - name: booked_teu
        description: The TEU booked on those lanes, without cancelled bookings.
      - name: teu_share_pct
        description: Its share of all booked TEU, from 0 to 100. Null if nothing is booked.
      - name: betweenness_centrality
        description: >
          The share of all shortest routes between two ports that pass it, from 0 to 1. The ports are
          the gateways and those of the bookings and schedules.
      - name: cut_off_pair_count
        description: >
          How many pairs of those ports its closure leaves with no route. A pair counts once for both
          directions.
      - name: cut_off_pairs
        description: Those pairs, separated by commas, such as `AEJEA-BEANR,AEJEA-CNNGB`.
      - name: cut_off_teu
        description: The TEU booked between those pairs.

unit_tests:
  - name: exposure_shares_centrality_and_cut_off_pairs
    model: mart_chokepoint_exposure
    given:
      - input: ref('dim_chokepoints')
        rows: [{chokepoint_key: hormuz}, {chokepoint_key: panama}]
      - input: ref('mart_reroute_impact')
        format: csv
        rows: |
          scenario_key,is_affected,is_cut_off,booked_teu,affected_teu
          hormuz,true,true,10,10
          hormuz,false,false,30,0
          panama,false,false,10,0
          panama,false,false,30,0
      - input: ref('stg_ocean__distances')
        format: csv
        rows: |
          origin_unlocode,dest_unlocode,passages,cut_off_by
          A,B,"suez,hormuz",hormuz
          B,A,"suez,hormuz",hormuz
          A,C,hormuz,hormuz
          C,A,hormuz,hormuz
          B,C,suez,
          C,B,suez,
    expect:
      rows:
        - {
          chokepoint_key: hormuz, lanes: 1, lane_share_pct: 50.0, booked_teu: 10,
          teu_share_pct: 25.0, betweenness_centrality: 0.6667, cut_off_pair_count: 2,
          cut_off_pairs: "A-B,A-C", cut_off_teu: 10,
        }
        - {
          chokepoint_key: panama, lanes: 0, lane_share_pct: 0.0, booked_teu: 0,
          teu_share_pct: 0.0, betweenness_centrality: "0.0000", cut_off_pair_count: 0,
          cut_off_pairs: "", cut_off_teu: "0.00",
        }
